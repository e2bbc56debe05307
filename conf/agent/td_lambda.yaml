# @package _global_
# Predict the state values of agent.policy, while following it or agent.behaviour (Sutton 1988).
defaults:
  - q_learning
  - override /traces: accumulating

agent:
  policy: uniform

value:
  actions: none

trainer:
  eval_episodes: 0  # there is no policy of its own to score
