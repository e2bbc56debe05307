# @package tuned
gamma: 0.997  # as for the learners
