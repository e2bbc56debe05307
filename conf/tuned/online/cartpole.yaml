# @package tuned
steps: 100000
tiles: 6
linear: {lr: 0.3}
epsilon: {steps: 25000}
