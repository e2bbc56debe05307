# A 20-state chain that pays at both ends (Lagoudakis & Parr 2003).
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/LspiChain-v0
