# Gaussians on a grid of centres, and a constant.
_target_: rlx.values.features.radial.RadialBasis
centres: 5
sigma: null
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
