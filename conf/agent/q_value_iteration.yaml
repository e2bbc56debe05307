# @package _global_
# Sweep the best backup over the states and actions of a transition table.
defaults:
  - value_iteration

agent:
  method: q_value_iteration
