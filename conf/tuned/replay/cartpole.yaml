# @package tuned
steps: 50000
n_step: 5
batch_size: 32
train_every: 4
target_every: 100
adam:
  lr: {start: 2e-3}
epsilon: {steps: 10000}
first_noisy_epsilon: 1.0  # on noise alone, some seeds of rainbow settle for drifting off the track
support: {low: 0, high: 100}
