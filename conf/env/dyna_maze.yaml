# A 6x9 maze that pays only at the goal (Sutton & Barto, example 8.1).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/DynaMaze-v0
