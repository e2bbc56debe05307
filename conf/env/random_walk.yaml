# Predict which end a 19-state walk reaches (Sutton & Barto, example 7.1).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/RandomWalk-v0
