# Squared for errors up to delta, linear beyond.
_target_: rlx.rules.losses.Huber
delta: ${oc.select:tuned.huber.delta,1.0}
