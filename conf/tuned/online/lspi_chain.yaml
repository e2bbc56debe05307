# @package tuned
gamma: 0.9
