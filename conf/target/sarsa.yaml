# SARSA: bootstrap from the action that is taken next. For online agents.
_target_: rlx.rules.targets.Sarsa
