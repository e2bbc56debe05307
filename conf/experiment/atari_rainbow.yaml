# @package _global_
# The settings of Hessel et al. 2018. A step is four frames.
defaults:
  - override /env: atari
  - override /value: cnn_2015
  - override /loss: huber  # for rainbow_no_distribution
  - override /agent: rainbow

precision: float32
env: {protocol: noop, life_loss: true, eval_epsilon: 0.001}
optimizer: {lr: 6.25e-5, eps: 1.5e-4}
trainer: {eval_every: 1000000, eval_episodes: 30}

# Tuned values, so that the rainbow_no_* agents can change their one setting.
tuned:
  steps: 50000000
  gamma: 0.99
  n_step: 3
  batch_size: 32
  learning_starts: 20000
  train_every: 4
  target_every: 8000
  capacity: 1000000
  support: {low: -10, high: 10}
  epsilon: {start: 1.0, end: 0.01, steps: 62500}
