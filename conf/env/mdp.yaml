# Your own finite MDP, as arrays in the .npz file env.kwargs.path.
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/TableFile-v0
