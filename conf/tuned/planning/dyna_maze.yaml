# @package tuned
gamma: 0.95
