# Products of the observation's columns, up to a total degree.
_target_: rlx.values.features.series.Polynomial
degree: 3
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
