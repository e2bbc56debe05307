# Your own vector for each discrete observation, listed in features.rows.
_target_: rlx.values.features.discrete.Lookup
rows: ???
