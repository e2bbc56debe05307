# @package _global_
# Fitted Q-iteration with extra trees (Ernst et al. 2005; needs the sklearn extra).
defaults:
  - override /family: fqi
  - override /value: trees
