# Every stored transition is equally likely.
_target_: rlx.replay.memory.UniformReplay
eviction: age
