# @package _global_
# Double, prioritized, dueling, n-step, categorical and noisy at once (Hessel et al. 2018).
defaults:
  - dqn
  - override /head: categorical
  - override /target: double
  - override /replay: prioritized

value:
  dueling: true
  noisy: true

tuned:
  noisy_True: {epsilon: 0.0}  # the noise explores, unless value.noisy=false takes it away
  priority_exponent: 0.5
