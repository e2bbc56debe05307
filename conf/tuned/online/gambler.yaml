# @package tuned
gamma: 1.0
eval_episodes: 1000
# With so many noisy stakes, large steps leave their maximum far too high.
table:
  lr: {start: 0.1}
