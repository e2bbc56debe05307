# Swing a pendulum up, with a torque from a grid of candidates (Pendulum-v1, compiled).
defaults:
  - gym

_target_: rlx.envs.pendulum.pendulum_task
id: Pendulum-v1
candidates: 5
