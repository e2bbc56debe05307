# @package tuned
steps: 10000
gamma: 1.0
table: {lr: 0.1}
epsilon: {start: 0.1, end: 0.1}
