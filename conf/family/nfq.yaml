# @package _global_
defaults:
  - fitted

tuned:
  iterations: 40
