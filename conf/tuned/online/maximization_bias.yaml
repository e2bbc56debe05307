# @package tuned
steps: 10000
gamma: 1.0
epsilon: {start: 0.1, end: 0.1}
