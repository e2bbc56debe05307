# Chances by the rank of the TD error, with importance weights.
defaults:
  - uniform

_target_: rlx.replay.prioritized.RankReplay
alpha: 0.7
beta:
  start: 0.5
  end: 1.0
  steps: ${oc.select:tuned.steps,100000}
  shape: linear
