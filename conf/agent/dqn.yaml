# @package _global_
# Deep Q-network: replay and a target network (Mnih et al. 2015).
defaults:
  - override /family: replay
