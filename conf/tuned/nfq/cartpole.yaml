# @package tuned
iterations: 16
sigmoid_net: {bounds: returns}
