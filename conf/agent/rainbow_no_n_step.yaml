# @package _global_
# rainbow without n-step returns.
defaults:
  - rainbow

agent:
  n_step: 1
