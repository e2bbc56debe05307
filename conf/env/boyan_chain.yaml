# A 13-state countdown whose values are linear in four features (Boyan 2002).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/BoyanChain-v0
