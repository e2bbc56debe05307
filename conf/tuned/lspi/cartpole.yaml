# @package tuned
# Short episodes from random states, since random play never nears the ends of the track.
steps: 20000
random_starts: true
train_max_steps: 2
