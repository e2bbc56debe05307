# Squared for errors up to delta, linear beyond.
_target_: rlx.rules.losses.Huber
delta: 1.0
