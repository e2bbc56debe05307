# @package _global_
# q_learning plus updates from a learned model (Sutton 1990).
defaults:
  - q_learning
  - override /replay: model

agent:
  planning_steps: 5
