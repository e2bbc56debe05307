# Order stock for a random demand: 51 actions, with afterstates.
defaults:
  - gym

_target_: rlx.envs.finite.task.finite_task
id: rlx/Inventory-v0
