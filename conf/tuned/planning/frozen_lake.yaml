# @package tuned
eval_episodes: 1000
