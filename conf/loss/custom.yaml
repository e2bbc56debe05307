# Your own torch loss, named by loss._target_.
_target_: ???
