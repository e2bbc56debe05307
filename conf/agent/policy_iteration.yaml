# @package _global_
# Evaluate a policy on a transition table, improve it, and repeat (Howard 1960).
defaults:
  - value_iteration

agent:
  method: policy_iteration
