# @package _global_
# dqn with target=double (van Hasselt et al. 2016).
defaults:
  - dqn
  - override /target: double
