# Your own feature map, named by features._target_.
_target_: ???
