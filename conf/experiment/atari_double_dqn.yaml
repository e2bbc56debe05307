# @package _global_
# The tuned settings of van Hasselt, Guez & Silver 2016.
defaults:
  - atari_dqn
  - override /target: double

env: {eval_epsilon: 0.001, eval_max_steps: null}
agent: {target_every: 30000}
exploration:
  epsilon: {end: 0.01}
trainer: {eval_episodes: 100}
tuned: {shared_bias: true}
