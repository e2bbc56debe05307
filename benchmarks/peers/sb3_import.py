"""Importing Stable-Baselines3, and no more."""

import stable_baselines3  # noqa: F401

print("{}")
