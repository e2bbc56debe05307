# @package tuned
gamma: 1.0
eval_episodes: 1000
