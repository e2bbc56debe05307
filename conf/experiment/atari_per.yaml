# @package _global_
# Proportional prioritized replay on Double DQN, as in Schaul et al. 2016.
defaults:
  - atari_double_dqn
  - override /replay: prioritized

optimizer: {lr: 6.25e-5}
replay:
  alpha: 0.6
  beta: {start: 0.4, end: 1.0, steps: 50000000}
