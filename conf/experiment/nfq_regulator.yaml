# @package _global_
# NFQ with hint-to-goal, on a batch that grows by one greedy episode a fit (Riedmiller 2005).
defaults:
  - override /env: cartpole_regulator
  - override /agent: nfq

seeds: 5
trainer: {eval_every: 100, eval_episodes: 10}
