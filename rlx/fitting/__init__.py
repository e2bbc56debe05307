"""Fitting values to a whole batch: regression and least-squares TD."""
