# Baird's counterexample, on which off-policy linear TD diverges.
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/Baird-v0
