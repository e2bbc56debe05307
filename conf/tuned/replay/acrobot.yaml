# @package tuned
steps: 150000
train_every: 4
mlp: {scaling: none}
adam:
  lr: {end: 1e-5}
support: {low: -100, high: 0}
