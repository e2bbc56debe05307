# @package tuned
steps: 30000
gamma: 0.95
table: {lr: 0.3}
epsilon: {start: 0.1, end: 0.1}
eval_max_steps: 200
