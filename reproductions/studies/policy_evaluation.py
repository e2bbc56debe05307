"""Sutton & Barto's figure 4.1: the uniform policy's values along the top of the 4x4 gridworld."""

import rlx
from reproductions.finding import exact

TOP_ROW = ("0", "-14", "-20", "-22")


def findings(train):
    policy = rlx.load(train("experiment=policy_evaluation"))
    for column, published in enumerate(TOP_ROW):
        yield exact(f"v at row 0, column {column}", published, policy.q_values(column).mean())
