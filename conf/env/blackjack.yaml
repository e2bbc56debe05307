# Hit or stick, by the rules of Blackjack-v1, with an exact table.
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/Blackjack-v0
