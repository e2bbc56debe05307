# Balance a pole on a cart (CartPole-v1, compiled).
defaults:
  - gym

_target_: rlx.envs.control.control_task
id: CartPole-v1
