"""Logged transitions: reading, writing and describing them."""
