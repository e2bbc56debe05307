# @package _global_
# LSPI on the 20-state chain, from 5,000 random steps (Lagoudakis & Parr 2003).
defaults:
  - override /env: lspi_chain
  - override /agent: lspi
  - override /features: polynomial

seeds: 100
agent: {gamma: 0.9}
features: {degree: 4}
trainer: {steps: 5000, eval_every: 0}
