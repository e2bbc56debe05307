# Expected SARSA: average over what the exploration would do next. For online agents.
_target_: rlx.rules.targets.Expected
