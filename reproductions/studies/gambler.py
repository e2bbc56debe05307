"""Sutton & Barto's figure 4.3. Many stakes tie, so values are compared rather than policies."""

import rlx
from reproductions.finding import exact

VALUES = {25: "0.16", 50: "0.4", 75: "0.64", 99: "0.964333"}


def findings(train):
    policy = rlx.load(train("experiment=gambler"))
    for capital, published in VALUES.items():
        yield exact(f"v* with {capital}", published, policy.q_values(capital).max())
