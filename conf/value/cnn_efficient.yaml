# The data-efficient network of van Hasselt et al. 2019.
defaults:
  - cnn_2015

convolutions: [[32, 5, 5], [64, 5, 5]]
hidden: [256]
