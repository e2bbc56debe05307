# @package _global_
# rainbow without the categorical head.
defaults:
  - rainbow
  - override /head: scalar
