# Chances in plain proportion to the TD error, without importance weights.
defaults:
  - prioritized

alpha: 1.0
beta: 0.0
