# @package tuned
steps: 80000
n_step: 1  # a random drop-off costs 10, which longer returns would pin on the moves before it
batch_size: 32
train_every: 4
mlp:
  hidden: [64]
