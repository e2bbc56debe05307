# One feature for each discrete observation.
_target_: rlx.values.features.discrete.OneHot
