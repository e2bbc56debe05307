# @package tuned
# Random actions never reach the goal. Values start above their true level, and with a slow target
# network and little noise that optimism lasts long enough to drive the car there.
steps: 250000
gamma: 0.99
n_step: 5
batch_size: 32
train_every: 4
target_every: 2500
capacity: 20000
adam:
  lr: {start: 2e-3}
epsilon: {start: 0.02, end: 0.02}
support: {low: -100, high: 0}
