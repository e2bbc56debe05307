# @package _global_
# One-step Q-learning (Watkins 1989).
defaults:
  - override /family: online
  - override /optimizer: auto
