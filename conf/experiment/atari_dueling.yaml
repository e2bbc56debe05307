# @package _global_
# Dueling streams on Double DQN, as in Wang et al. 2016.
defaults:
  - atari_double_dqn

value: {dueling: true}
optimizer: {lr: 6.25e-5, max_grad_norm: 10}
tuned: {shared_bias: false, convolution_gradient: 0.70710678}
