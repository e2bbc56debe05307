"""The commands of `rlx`, one module each, with a `main(arguments)` that returns the exit code."""
