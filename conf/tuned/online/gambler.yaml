# @package tuned
gamma: 1.0
