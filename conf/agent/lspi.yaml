# @package _global_
# Least-squares policy iteration (Lagoudakis & Parr 2003).
defaults:
  - override /family: lspi
  - override /features: smooth
