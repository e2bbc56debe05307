"""Function approximators for action values."""
