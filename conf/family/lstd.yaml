# @package _global_
defaults:
  - lspi

tuned:
  iterations: 1
  lam: 0.0
