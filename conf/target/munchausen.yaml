# Soft values, with the policy's scaled log-chance added to the reward. For replay agents.
_target_: rlx.rules.targets.Munchausen
temperature: 0.03
alpha: 0.9
clip: -1.0
