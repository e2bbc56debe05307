# @package _global_
# rainbow without noisy layers.
defaults:
  - rainbow

value:
  noisy: false
