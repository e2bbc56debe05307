# Your own sampler, named by replay._target_.
_target_: ???
