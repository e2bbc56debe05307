# The log of the mean of exp(omega * Q), over omega.
_target_: mellowmax.mellowmax
omega: 5.0
