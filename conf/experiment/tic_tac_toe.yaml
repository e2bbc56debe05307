# @package _global_
# Solve tic-tac-toe, moving first or second, against each opponent.
defaults:
  - override /env: tic_tac_toe
  - override /agent: value_iteration

env:
  kwargs:
    first: either

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      env.kwargs.opponent: random,perfect
