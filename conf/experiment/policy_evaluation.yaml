# @package _global_
# Values of the uniform policy on the 4x4 gridworld (Sutton & Barto, figure 4.1).
defaults:
  - override /env: corner_gridworld
  - override /agent: policy_evaluation

agent:
  sweeps: 1
