# @package tuned
steps: 100000
gamma: 0.95
actions: afterstates
table:
  lr: {start: 0.3, end: 0.005, steps: "${tuned.steps}", shape: exponential}
