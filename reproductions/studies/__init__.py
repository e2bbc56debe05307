"""Each module offers `findings(train)`, which yields a `Finding` for each published figure."""
