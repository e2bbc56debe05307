# @package _global_
# Q-learning is lured by noise and Double Q-learning is not (Sutton & Barto, figure 6.5).
defaults:
  - override /env: maximization_bias
  - override /agent: q_learning

seeds: 10000
agent: {gamma: 1.0}
optimizer: {lr: 0.1}
exploration: {epsilon: 0.1}
trainer: {episodes: 300, eval_every: 0, eval_episodes: 1}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent: q_learning,double_q_learning
