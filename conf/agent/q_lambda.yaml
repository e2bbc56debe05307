# @package _global_
# q_learning with traces, which an exploratory action cuts (Watkins 1989).
defaults:
  - q_learning
  - override /traces: auto
