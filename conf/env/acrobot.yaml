# Swing a two-link arm above a line (Acrobot-v1, compiled).
defaults:
  - gym

_target_: rlx.envs.control.control_task
id: Acrobot-v1
