# @package _global_
# Pong from pixels in minutes on a CPU: a small network, n-step returns and priorities.
defaults:
  - override /env: atari
  - override /value: cnn_efficient
  - override /target: double
  - override /loss: huber
  - override /replay: prioritized

env: {game: pong, num_envs: 8}
value: {dueling: true}
optimizer: {eps: 1e-5, max_grad_norm: 10}

tuned:
  pad: ${oc.select:tuned.pad_by_game.${env.game},true}
  pad_by_game: {pong: false}  # quicker, and Pong can be won without the last rows and columns
  steps: 800000
  n_step: 5
  batch_size: 32
  learning_starts: 5000
  train_every: 4
  target_every: 2000
  capacity: 100000
  adam:
    lr: {start: 5e-4, end: 2e-4, steps: "${trainer.steps}"}
  epsilon: {start: 1.0, end: 0.01, steps: 40000}

trainer: {eval_every: 0}
