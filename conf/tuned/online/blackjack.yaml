# @package tuned
gamma: 1.0
table:
  lr: {start: 0.1, end: 0.002, steps: "${tuned.steps}", shape: exponential}
epsilon: {end: 0.1, steps: 150000}
eval_episodes: 2000
