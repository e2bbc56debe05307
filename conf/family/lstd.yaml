# @package _global_
defaults:
  - lspi

tuned:
  iterations: 1
