# Walk along the edge of a cliff (CliffWalking-v1, compiled from its table).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: CliffWalking-v1
