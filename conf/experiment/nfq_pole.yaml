# @package _global_
# NFQ balances the pendulum from few random episodes (Riedmiller 2005).
defaults:
  - override /env: inverted_pendulum
  - override /agent: nfq

seeds: 50
trainer: {steps: null, eval_every: 0, eval_episodes: 100}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      trainer.episodes: 50,100,150,200
