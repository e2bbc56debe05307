# @package tuned
prefer: [mlp]
mlp: {lr: 2e-4}
