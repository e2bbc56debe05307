# @package _global_
# TD(lambda) and true online TD(lambda) on the 19-state walk (Sutton & Barto, figures 12.6, 12.8).
defaults:
  - override /env: random_walk
  - override /agent: td_lambda

seeds: 100
agent: {gamma: 1.0}
trainer: {episodes: 10, log_every: 10000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      traces: accumulating,dutch
      traces.lam: 0,0.8,0.95
      optimizer.lr: 0.1,0.15,0.2,0.3,0.4,0.6,0.8
