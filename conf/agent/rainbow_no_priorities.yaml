# @package _global_
# rainbow without prioritized replay.
defaults:
  - rainbow
  - override /replay: uniform
