# @package _global_
defaults:
  - fitted

agent:
  method: least_squares

tuned:
  iterations: 20
  prefer: [table, linear]
