# Any Gymnasium env with discrete actions, named by env.id. Always the real one.
_target_: rlx.envs.gym.GymTask
id: ???
wrappers: []
max_steps: null
num_envs: 1
