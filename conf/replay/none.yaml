# No memory: each transition is learned from once, as it arrives.
_target_: rlx.replay.memory.NoReplay
