# @package _global_
# Least-squares TD(lambda): the values of the policy that made the data (Boyan 2002).
defaults:
  - override /family: lstd
  - override /target: sarsa
  - override /traces: accumulating
  - override /features: smooth
