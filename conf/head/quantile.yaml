# QR-DQN: evenly spaced quantiles of the return.
_target_: rlx.rules.heads.Quantile
quantiles: ${oc.select:tuned.quantiles,32}
kappa: 1.0
