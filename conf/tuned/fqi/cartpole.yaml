# @package tuned
# Short episodes from random states, since random play never nears the ends of the track.
steps: 150000
random_starts: true
train_max_steps: 5
iterations: 30
trees: {n_estimators: 2, min_samples_leaf: 12, pool: 12}
