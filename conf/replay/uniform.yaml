# Every stored transition is equally likely.
_target_: rlx.replay.memory.UniformReplay
capacity: ${oc.select:tuned.capacity,100000}
eviction: age
