# Whole episodes in order, from the last step to the first (Lin 1992).
defaults:
  - uniform

_target_: rlx.replay.trajectory.TrajectoryReplay
