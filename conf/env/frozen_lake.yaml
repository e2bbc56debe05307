# Cross slippery ice without falling in (FrozenLake-v1, compiled from its table).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: FrozenLake-v1
