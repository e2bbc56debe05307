"""The distributional, Munchausen and Rainbow presets on CartPole, with its tuned defaults."""

from reproductions.finding import at_least


def findings(train):
    for agent in ("c51", "qr_dqn", "munchausen_dqn", "rainbow"):
        run = train(f"agent={agent}", "seeds=10", "trainer.eval_every=0")
        yield at_least(f"{agent} on CartPole, mean of 10 seeds", 475, run.score.value)
