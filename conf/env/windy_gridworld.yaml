# Reach the goal through a crosswind (Sutton & Barto, example 6.5).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/WindyGridworld-v0
