# @package _global_
# SARSA(lambda) with replacing traces, early in learning (Sutton & Barto, figure 12.10).
defaults:
  - override /env: mountain_car
  - override /features: tile
  - override /agent: sarsa_lambda

seeds: 30
env: {max_steps: 5000}
agent: {gamma: 1.0}
value: {initial: 0.0}
features: {tilings: 8, tiles: 8, high: [0.5, 0.07]}
exploration: {epsilon: 0.0}
trainer: {episodes: 50, eval_every: 0, eval_episodes: 1, eval_max_steps: 1000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      traces.lam: 0,0.95
      optimizer.lr: 0.5,0.75,1.0,1.25,1.5,1.75
