"""Heads: what a network's outputs mean."""


def scalar() -> None:
    """Plain Q-values need no head."""
