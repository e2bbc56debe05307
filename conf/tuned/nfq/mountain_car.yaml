# @package tuned
# Short episodes from random states, since random play never reaches the goal.
steps: 8000
random_starts: true
train_max_steps: 2
iterations: 100
gamma: 0.99
sigmoid_net: {hidden: [8, 8], actions: number, reinitialise: false, first_step: 0.003, weight_decay: 1e-7}
