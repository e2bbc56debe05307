# Your own class or function, named by env.factory=module:Name.
_target_: rlx.envs.gym.GymTask
factory: ???
wrappers: []
max_steps: null
num_envs: 1
candidates: null
processes: auto
