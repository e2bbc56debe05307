"""Sutton & Barto's figure 3.5: the optimal values along the top of the 5x5 gridworld."""

import rlx
from reproductions.finding import exact

TOP_ROW = ("21.98", "24.42", "21.98", "19.42", "17.48")


def findings(train):
    policy = rlx.load(train("experiment=gridworld"))
    for column, published in enumerate(TOP_ROW):
        yield exact(f"v* at row 0, column {column}", published, policy.q_values(column).max())
