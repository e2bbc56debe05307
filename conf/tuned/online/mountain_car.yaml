# @package tuned
steps: 100000
gamma: 1.0
linear: {lr: 0.2}
lam: 0.9
# Values of zero are optimistic here, which is exploration enough.
epsilon: {start: 0.0, end: 0.0}
