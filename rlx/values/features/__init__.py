"""Features for linear approximators."""
