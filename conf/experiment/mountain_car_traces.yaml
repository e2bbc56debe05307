# @package _global_
# Dutch, replacing and accumulating traces compared (Sutton & Barto, figure 12.11).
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
traces: {lam: 0.9}
trainer: {episodes: 20, eval_every: 0, eval_episodes: 1, eval_max_steps: 1000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      traces: dutch,replacing,accumulating
      optimizer.lr: 0.2,0.3,0.4,0.6,1.0,1.4,1.8
