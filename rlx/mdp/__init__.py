"""Finite Markov decision processes, and what can be computed from their tables."""
