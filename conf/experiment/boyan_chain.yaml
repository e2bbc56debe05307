# @package _global_
# LSTD(lambda) on the 13-state chain, whose true weights are -24, -16, -8 and 0 (Boyan 2002).
defaults:
  - override /env: boyan_chain
  - override /agent: lstd
  - override /features: boyan

seeds: 10
agent: {gamma: 1.0}
trainer: {steps: null, episodes: 1000, eval_episodes: 0}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      traces.lam: 0,0.4,1
