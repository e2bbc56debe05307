# @package _global_
# dqn with target=munchausen (Vieillard et al. 2020).
defaults:
  - dqn
  - override /target: munchausen
