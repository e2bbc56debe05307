# @package _global_
# SARSA learns the safe path and Q-learning the shortest (Sutton & Barto, example 6.6).
defaults:
  - override /env: cliff_walking
  - override /agent: q_learning

seeds: 100
agent: {gamma: 1.0}
value: {initial: 0.0}
optimizer: {lr: 0.5}
exploration: {epsilon: 0.1}
trainer: {episodes: 500, eval_every: 0, eval_episodes: 1, eval_max_steps: 100}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent: q_learning,sarsa
