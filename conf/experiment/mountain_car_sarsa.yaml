# @package _global_
# Semi-gradient SARSA with tile coding, at three step sizes (Sutton & Barto, figure 10.2).
defaults:
  - override /env: mountain_car
  - override /features: tile
  - override /agent: sarsa

seeds: 30
env: {max_steps: 0}
agent: {gamma: 1.0}
value: {initial: 0.0}
features: {tilings: 8, tiles: 8, high: [0.5, 0.07]}
exploration: {epsilon: 0.0}
trainer: {episodes: 500, eval_every: 0, eval_episodes: 1, eval_max_steps: 1000}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimizer.lr: 0.1,0.2,0.5
