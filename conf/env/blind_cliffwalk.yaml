# One rewarded sequence of actions among 2^n (Schaul et al. 2016).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/BlindCliffwalk-v0
