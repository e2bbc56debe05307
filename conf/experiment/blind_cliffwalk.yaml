# @package _global_
# Uniform against prioritized replay on a table, with one reward to find (Schaul et al. 2016).
defaults:
  - override /env: blind_cliffwalk
  - override /value: table
  - override /loss: squared
  - override /exploration: exhaustive
  - override /optimizer: sgd

# For n states, gamma is 1 - 1/n and the memory holds all 2^(n+1) - 2 transitions.
seeds: 10
env:
  kwargs: {states: 10}
replay: {capacity: 2046}
agent:
  gamma: 0.9
  learning_starts: ${replay.capacity}
  n_step: 1
  batch_size: 1
  train_every: 1
  updates: 100
  target_network: none
optimizer: {lr: 0.25}
trainer: {steps: 3000, log_every: 1, eval_every: 0, eval_episodes: 1}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      replay: uniform,unweighted
