"""Environments, batched over seeds."""
