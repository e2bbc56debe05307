"""The loop, its evaluations and its worker processes."""
