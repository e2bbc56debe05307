# @package _global_
# sarsa with traces=dutch (van Seijen et al. 2016).
defaults:
  - sarsa
  - override /traces: dutch
