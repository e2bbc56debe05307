# @package _global_
# dqn with replay=prioritized (Schaul et al. 2016).
defaults:
  - dqn
  - override /replay: prioritized
