# @package _global_
# A first look at any Atari game, in minutes on a CPU: pong_fast's parts for 100,000 steps.
defaults:
  - pong_fast

env:
  game: breakout
  life_loss: true
  eval_epsilon: 0.01  # a young policy may never serve
  num_envs: 16

tuned:
  steps: 100000
  pad: true
  adam:
    lr: {end: 1e-4}
