# @package _global_
# q_learning with target=double: two learners (van Hasselt 2010).
defaults:
  - q_learning
  - override /target: double
