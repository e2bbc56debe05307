"""Each module offers `comparisons()`."""
