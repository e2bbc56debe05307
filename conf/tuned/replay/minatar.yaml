# @package tuned
# The network and periods of Young & Tian 2019, with Adam and a quarter of their updates.
steps: 1000000
n_step: 3
batch_size: 32
learning_starts: 5000
train_every: 4
target_every: 1000
mlp:
  hidden: [128]
adam:
  lr: {start: 2.5e-4, end: 2.5e-4}
epsilon: {start: 1.0, end: 0.1, steps: 100000}
support: {low: 0, high: 20}
