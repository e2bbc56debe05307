# @package _global_
# Sweep the best backup over the states of a transition table (Bellman 1957).
defaults:
  - override /family: planning
  - override /value: table
  - override /optimizer: auto
