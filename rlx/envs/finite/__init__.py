"""Tasks with a transition table, all played by one compiled sampler."""
