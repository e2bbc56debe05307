# @package _global_
# What the lstd, lspi, fqi and nfq families share.
agent:
  _target_: rlx.agents.fitted.FittedAgent
  method: regression
  gamma: ${tuned.gamma}
  ridge: ${tuned.ridge}
  tolerance: 1e-9
  fit_every: ${tuned.fit_every}
  fits: 1
  hints:
    count: ${tuned.hints.count}
    low: ${tuned.hints.low}
    high: ${tuned.hints.high}
    value: 0.0

# For an env with no tuned file.
tuned:
  steps: 10000
  iterations: 50
  gamma: 0.95
  ridge: 1e-3
  fit_every: null
  hints: {count: 0, low: [], high: []}
  epsilon: {start: 0.1, end: 0.1, steps: 0}
