# @package tuned
# One greedy episode for each fit, as in the paper.
steps: null
episodes: 300
iterations: 1
fit_every: episode
gamma: 0.98
epsilon: {start: 0.0, end: 0.0}
hints: {count: 100, low: [-0.05, -0.05, -0.01, -0.05], high: [0.05, 0.05, 0.01, 0.05]}
sigmoid_net: {hidden: [5, 5], actions: number, bounds: returns, weight_decay: 0.0}
