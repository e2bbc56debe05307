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
  # The noise explores, unless value.noisy=false takes it away.
  noisy_True: {start: "${oc.select:tuned.first_noisy_epsilon,0.0}", end: 0.0}
  priority_exponent: 0.5
