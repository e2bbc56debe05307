# @package _global_
# dqn with head=categorical (Bellemare et al. 2017).
defaults:
  - dqn
  - override /head: categorical
