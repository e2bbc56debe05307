# @package _global_
# Neural fitted Q-iteration: a sigmoid network and full-batch Rprop (Riedmiller 2005).
defaults:
  - override /family: nfq
  - override /value: sigmoid_net
