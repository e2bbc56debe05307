# The 5x5 grid with two jumps (Sutton & Barto, example 3.5).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/Gridworld-v0
