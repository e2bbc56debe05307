# @package tuned
# The space leaves both speeds unbounded, and allows twice the position and angle that end a run.
low: [-2.4, -3.0, -0.21, -3.5]
high: [2.4, 3.0, 0.21, 3.5]
