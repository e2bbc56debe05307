# The 4x4 grid with two terminal corners (Sutton & Barto, example 4.1).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/CornerGridworld-v0
