# @package _global_
# DQN on MinAtar with the settings of Young & Tian 2019.
defaults:
  - override /env: minatar
  - override /value: cnn_minatar
  - override /loss: huber
  - override /optimizer: rmsprop

env: {actions: all}
agent: {n_step: 1, train_every: 1}
optimizer: {lr: 2.5e-4, alpha: 0.95, centered: true, eps: 0.01}
