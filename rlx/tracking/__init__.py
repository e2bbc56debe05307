"""Listeners that record and show a run."""
