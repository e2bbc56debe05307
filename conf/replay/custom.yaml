# Your own sampler, named by replay._target_.
_target_: ???
capacity: ${oc.select:tuned.capacity,100000}
