# @package tuned
# Logged data alone. One-step targets, since longer ones would learn the logged policy's values.
steps: null
iterations: 50000
n_step: 1
capacity: 1000000
adam:
  lr: {start: 1e-3, end: 5e-5, steps: "${tuned.iterations}"}
epsilon: {start: 0.0, end: 0.0, steps: 0}
