# @package tuned
steps: 20000
gamma: 1.0
table: {lr: 0.05}
