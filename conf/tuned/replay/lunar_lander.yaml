# @package tuned
steps: 300000
gamma: 0.995
n_step: 5
train_every: 4
target_every: 100
capacity: 50000
mlp:
  hidden: [128, 128]
support: {low: -300, high: 300}
