# Chances in proportion to exp(Q / temperature).
_target_: rlx.rules.exploration.Boltzmann
temperature:
  start: 1.0
  end: 0.05
  steps: ${tuned.epsilon.steps}
  shape: exponential
