# @package tuned
# The 2015 network, with Adam, and Rainbow's n and periods (Hessel et al. 2018).
steps: 10000000
eval_episodes: 30
precision: auto
n_step: 3
batch_size: 32
learning_starts: 20000
train_every: 4
target_every: 8000
capacity: 1000000
mlp:
  hidden: [512]
adam:
  lr: {start: 1e-4, end: 1e-4}
epsilon: {start: 1.0, end: 0.01, steps: 250000}
support: {low: -10, high: 10}
quantiles: 200
eval_share: null
