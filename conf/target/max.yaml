# Q-learning: bootstrap from the best next action.
_target_: rlx.rules.targets.Max
