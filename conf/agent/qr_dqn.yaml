# @package _global_
# dqn with head=quantile (Dabney et al. 2018).
defaults:
  - dqn
  - override /head: quantile
