# Swing a two-link arm above a line (Acrobot-v1, compiled).
defaults:
  - gym

_target_: rlx.envs.control.control_task
id: Acrobot-v1
random_starts: ${oc.select:tuned.random_starts,false}
train_max_steps: ${oc.select:tuned.train_max_steps,null}
