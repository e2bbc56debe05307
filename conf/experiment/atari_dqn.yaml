# @package _global_
# The settings of Mnih et al. 2015. A step is four frames.
defaults:
  - override /env: atari
  - override /value: cnn_2015
  - override /loss: huber
  - override /optimizer: dqn_rmsprop

precision: float32
env: {protocol: noop, life_loss: true, eval_epsilon: 0.05, eval_max_steps: 4500}
agent: {gamma: 0.99, n_step: 1, batch_size: 32, learning_starts: 50000, train_every: 4, target_every: 10000}
replay: {capacity: 1000000}
exploration:
  epsilon: {start: 1.0, end: 0.1, steps: 1000000}
trainer: {steps: 50000000, eval_every: 250000, eval_episodes: 30}
