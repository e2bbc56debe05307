# @package tuned
steps: null
episodes: 200
iterations: 20
sigmoid_net: {hidden: [5, 5], actions: number, bounds: returns, weight_decay: 5e-5}
