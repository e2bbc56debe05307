# For least squares: a few broad features for continuous observations, otherwise as auto.
_target_: rlx.fitting.features.smooth_features
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
