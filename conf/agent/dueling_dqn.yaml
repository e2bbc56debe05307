# @package _global_
# dqn with value.dueling=true (Wang et al. 2016).
defaults:
  - dqn

value:
  dueling: true
