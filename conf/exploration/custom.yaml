# Your own exploration rule, named by exploration._target_.
_target_: ???
