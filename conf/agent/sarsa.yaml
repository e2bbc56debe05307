# @package _global_
# q_learning with target=sarsa (Rummery & Niranjan 1994).
defaults:
  - q_learning
  - override /target: sarsa
