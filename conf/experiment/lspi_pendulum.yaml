# @package _global_
# LSPI balances the pendulum from 1,000 random episodes (Lagoudakis & Parr 2003).
defaults:
  - override /env: inverted_pendulum
  - override /agent: lspi
  - override /features: rbf

seeds: 100
agent: {gamma: 0.95}
features: {centres: 3, sigma: 1.0, low: [-0.7853982, -1], high: [0.7853982, 1]}
trainer: {steps: null, episodes: 1000, eval_every: 0, eval_episodes: 20}
