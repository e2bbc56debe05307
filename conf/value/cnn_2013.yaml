# The smaller convolutional network of Mnih et al. 2013.
defaults:
  - cnn_2015

convolutions: [[16, 8, 4], [32, 4, 2]]
hidden: [256]
