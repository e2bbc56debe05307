# Tic-tac-toe against a random or perfect opponent, with afterstates.
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/TicTacToe-v0
