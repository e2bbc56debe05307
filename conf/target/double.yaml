# The online network picks the next action; the target network values it.
_target_: rlx.rules.targets.Double
