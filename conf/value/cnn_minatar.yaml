# One convolution, for tiny images (Young & Tian 2019).
defaults:
  - cnn_2015

convolutions: [[16, 3, 1]]
hidden: [128]
