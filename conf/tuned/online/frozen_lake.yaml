# @package tuned
table:
  lr: {start: 0.3, end: 0.02, steps: "${tuned.steps}"}
epsilon: {steps: 100000}
