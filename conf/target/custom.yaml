# Your own target rule, named by target._target_.
_target_: ???
