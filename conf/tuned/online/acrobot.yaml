# @package tuned
steps: 100000
tiles: 4
linear: {lr: 0.2}
epsilon: {start: 0.1, end: 0.0}
