# @package tuned
# One greedy episode for each fit, as in the paper.
steps: null
episodes: 300
iterations: 1
fit_every: episode
gamma: 1.0
epsilon: {start: 0.0, end: 0.0}
hints: {count: 100, low: [-0.05, -0.3, -0.15, -0.3], high: [0.05, 0.3, 0.15, 0.3]}
sigmoid_net: {hidden: [5, 5], actions: number, epochs: 200, bounds: [-1, 0], weight_decay: 0.0}
