# Rock an underpowered car out of a valley (MountainCar-v0, compiled).
defaults:
  - gym

_target_: rlx.envs.control.control_task
id: MountainCar-v0
random_starts: ${oc.select:tuned.random_starts,false}
train_max_steps: ${oc.select:tuned.train_max_steps,null}
