# @package tuned
# Single steps from random states, since random play never reaches the goal.
steps: 12000
random_starts: true
train_max_steps: 1
iterations: 140
gamma: 0.99
trees: {actions: input, n_estimators: 2, pool: 25}
