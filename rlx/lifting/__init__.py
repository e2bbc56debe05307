"""Users' parts, written for one seed in plain NumPy or torch, as parts for a group of seeds."""
