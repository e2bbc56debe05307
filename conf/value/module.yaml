# Your own torch.nn.Module, named by value._target_.
_target_: ???
scaling: running
