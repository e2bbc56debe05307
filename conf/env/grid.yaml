# Your own gridworld, drawn in env.kwargs.map or in the file env.kwargs.path.
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/Grid-v0
