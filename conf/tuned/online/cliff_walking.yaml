# @package tuned
steps: 50000
gamma: 1.0
table: {lr: 0.25}
epsilon: {start: 0.1, end: 0.0, steps: 40000}
eval_max_steps: 200
