# @package _global_
# The gambler's chance of reaching 100 (Sutton & Barto, figure 4.3).
defaults:
  - override /env: gambler
  - override /agent: value_iteration

agent:
  in_place: true
