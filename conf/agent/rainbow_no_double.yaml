# @package _global_
# rainbow without the double target.
defaults:
  - rainbow
  - override /target: max
