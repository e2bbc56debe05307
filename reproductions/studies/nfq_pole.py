"""Riedmiller's (2005) pole. A run succeeds if its final policy lasts through every test episode.

The paper has no weight decay, and rlx does better than it with a little.
"""

from reproductions.finding import at_least
from reproductions.records import evaluations, setting

PUBLISHED = {50: 23, 100: 44, 150: 48, 200: 50}
NEEDED = {50: 20, 100: 40, 150: 44, 200: 47}


def findings(train):
    for run in train("experiment=nfq_pole"):
        episodes = setting(run, "trainer.episodes")
        successes = 50 * (evaluations(run)["capped"] == 1).mean()
        what = f"successes in 50 runs, from {episodes} episodes"
        yield at_least(what, NEEDED[episodes], successes, str(PUBLISHED[episodes]))
