"""Searching for good settings: sweep files, and running them with Optuna."""
