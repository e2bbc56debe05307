# One output for each action: its value.
_target_: rlx.rules.heads.scalar
