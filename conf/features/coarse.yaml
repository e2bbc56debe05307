# Overlapping balls at random places.
_target_: rlx.values.features.radial.CoarseCoding
fields: 512
overlap: 0.05
low: ${oc.select:tuned.low,null}
high: ${oc.select:tuned.high,null}
