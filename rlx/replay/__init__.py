"""Memories of transitions and the ways to draw from them."""
