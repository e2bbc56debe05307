"""The quick Pong recipe, on two seeds that were not used for tuning. About 40 minutes of CPU."""

from reproductions.finding import at_least


def findings(train):
    run = train("experiment=pong_fast", "seed=2", "seeds=2")
    for seed, score in zip(run.summary.seeds, run.eval_returns, strict=True):
        yield at_least(f"Pong, seed {seed}, mean of 30 games", 15, score)
