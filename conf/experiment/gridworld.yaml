# @package _global_
# Optimal values of the 5x5 gridworld (Sutton & Barto, figure 3.5).
defaults:
  - override /env: gridworld
  - override /agent: value_iteration
