"""The short recipe on two games, with two seeds that were not used for tuning."""

from reproductions.finding import at_least
from rlx.envs.atari_scores import RANDOM_AND_HUMAN

TIMES_RANDOM = 1.5  # far beyond the error of a mean of 30 random games


def findings(train):
    for game in ("breakout", "space_invaders"):
        run = train("experiment=atari_fast", f"env.game={game}", "seed=1", "seeds=2")
        random, _ = RANDOM_AND_HUMAN[game]
        for seed, score in zip(run.summary.seeds, run.eval_returns, strict=True):
            what = f"{game}, seed {seed}, mean of 30 games"
            yield at_least(what, TIMES_RANDOM * random, score, f"{random:g} at random")
