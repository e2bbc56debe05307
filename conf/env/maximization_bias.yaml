# Noisy rewards that make a bad action look good (Sutton & Barto, example 6.7).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/MaximizationBias-v0
