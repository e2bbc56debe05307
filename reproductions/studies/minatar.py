"""DQN on MinAtar's Breakout with the settings of Young & Tian 2019."""

from reproductions.finding import at_least
from reproductions.records import by_episode

PUBLISHED = 9  # the training return at a million steps, read off their plot


def findings(train):
    for seed in (0, 1):
        run = train("experiment=minatar_dqn", f"seed={seed}", "trainer.eval_episodes=0")
        ours = by_episode(run, "return")[0, -500:].mean()
        what = f"Breakout, seed {seed}, last 500 training games"
        yield at_least(what, 0.85 * PUBLISHED, ours, f"~{PUBLISHED}")
