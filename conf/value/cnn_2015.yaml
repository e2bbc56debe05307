# The convolutional network of Mnih et al. 2015.
_target_: rlx.values.cnn.cnn
convolutions: [[32, 8, 4], [64, 4, 2], [64, 3, 1]]  # filters, size, stride
pad: ${oc.select:tuned.pad,true}  # with zeros, where the strides would miss the last pixels
hidden: [512]
dueling: false
noisy: false
noise: 0.5
backend: auto
initial: 0.0
convolution_gradient: ${oc.select:tuned.convolution_gradient,1.0}  # a factor on their gradient
shared_bias: ${oc.select:tuned.shared_bias,false}  # one bias for all the actions
