# @package tuned
gamma: 0.97
actions: joint
tiles: 6
linear: {lr: 0.3}
epsilon: {start: 0.2, end: 0.02}
