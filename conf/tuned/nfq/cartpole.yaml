# @package tuned
iterations: 16
sigmoid_net: {hidden: [10, 10], reinitialise: true, bounds: returns, weight_decay: 2.5e-5}
