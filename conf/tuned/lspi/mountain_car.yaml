# @package tuned
# Short episodes from random states, since random play never reaches the goal.
steps: 20000
random_starts: true
train_max_steps: 2
gamma: 0.98
