# @package _global_
# Dueling streams on Double DQN, as in Wang et al. 2016.
defaults:
  - atari_double_dqn

value: {dueling: true, shared_bias: false, convolution_gradient: 0.70710678}
optimizer: {lr: 6.25e-5, max_grad_norm: 10}
