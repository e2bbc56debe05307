# @package tuned
steps: 30000
gamma: 1.0
table: {lr: 0.25}
epsilon: {start: 0.1, end: 0.0, steps: 25000}
eval_max_steps: 200
