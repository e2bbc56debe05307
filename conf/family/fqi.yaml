# @package _global_
defaults:
  - fitted
