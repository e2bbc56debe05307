"""Side-by-side timings of rlx and its peers. Run them with `make bench`."""
