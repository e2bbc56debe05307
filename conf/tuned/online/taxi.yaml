# @package tuned
table: {lr: 0.3}
lam: 0.5
epsilon: {end: 0.01}
