# @package _global_
# The action values of the fixed agent.policy, from a transition table.
defaults:
  - value_iteration

agent:
  method: policy_evaluation

trainer:
  eval_episodes: 0  # the score would be that of the greedy policy, not of agent.policy
