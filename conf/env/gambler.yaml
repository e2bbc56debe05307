# Stake on coin flips to reach 100 (Sutton & Barto, example 4.3).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/Gambler-v0
