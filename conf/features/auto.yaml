# One-hot for discrete observations, otherwise tile coding.
defaults:
  - tile

_target_: rlx.values.features.auto.auto_features
