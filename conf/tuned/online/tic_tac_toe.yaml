# @package tuned
steps: 100000
gamma: 1.0
actions: afterstates
table: {lr: 0.2}
eval_episodes: 200
