# Chances in proportion to the TD error, with importance weights.
defaults:
  - uniform

_target_: rlx.replay.prioritized.ProportionalReplay
alpha: ${oc.select:tuned.priority_exponent,0.6}
offset: 1e-6
beta:
  start: 0.4
  end: 1.0
  steps: ${oc.select:tuned.steps,100000}
  shape: linear
