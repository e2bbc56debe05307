# One grid, whose cells each share a weight.
_target_: rlx.values.features.tiles.aggregation
bins: 10
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
