# @package _global_
# Predict the state values of agent.policy, while following it or agent.behaviour (Sutton 1988).
defaults:
  - q_learning
  - override /traces: accumulating

agent:
  policy: uniform

value:
  actions: none

# Values are the result here, so the step size must fall until they settle.
tuned:
  linear:
    lr: {start: 0.1, end: 0.002, steps: "${tuned.steps}"}

trainer:
  eval_episodes: 0  # there is no policy of its own to score
