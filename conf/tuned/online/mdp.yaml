# @package tuned
steps: 1000000
epsilon: {end: 0.1, steps: 200000}
