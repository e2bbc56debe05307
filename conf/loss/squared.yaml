# Half the squared TD error.
_target_: rlx.rules.losses.Squared
