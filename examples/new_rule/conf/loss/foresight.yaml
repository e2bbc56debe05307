# The squared TD error, plus the error in predicting the next observation.
_target_: foresight.Foresight
weight: 0.1
