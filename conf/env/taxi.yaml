# Fetch a passenger and drop them off (Taxi-v4, compiled from its table).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: Taxi-v4
