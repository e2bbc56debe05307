# Rock an underpowered car out of a valley (MountainCar-v0, compiled).
defaults:
  - gym

_target_: rlx.envs.control.control_task
id: MountainCar-v0
