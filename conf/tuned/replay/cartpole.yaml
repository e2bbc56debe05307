# @package tuned
steps: 50000
n_step: 5
batch_size: 32
train_every: 4
target_every: 100
adam:
  lr: {start: 2e-3}
epsilon: {steps: 10000}
support: {low: 0, high: 100}
