# @package _global_
# q_learning with target=expected (van Seijen et al. 2009).
defaults:
  - q_learning
  - override /target: expected
