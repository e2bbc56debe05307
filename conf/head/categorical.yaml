# C51: chances over evenly spaced returns from head.low to head.high.
_target_: rlx.rules.heads.Categorical
atoms: 51
low: ${oc.select:tuned.support.low,null}
high: ${oc.select:tuned.support.high,null}
