# A weighted sum of features, which the features group chooses.
defaults:
  - table

_target_: rlx.values.choices.linear
