# @package _global_
# Rainbow, and Rainbow without each of its six parts in turn. Any env=... will do.
defaults:
  - override /agent: rainbow

seeds: 5

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agent: rainbow,rainbow_no_double,rainbow_no_priorities,rainbow_no_dueling,rainbow_no_n_step,rainbow_no_distribution,rainbow_no_noise
