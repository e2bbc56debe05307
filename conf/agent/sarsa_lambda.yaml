# @package _global_
# sarsa with eligibility traces.
defaults:
  - sarsa
  - override /traces: auto
