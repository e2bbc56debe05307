# A miniature Atari game, named by env.game (needs the minatar extra).
_target_: rlx.envs.minatar.minatar_task
game: breakout
actions: minimal  # or all 6
max_steps: null
num_envs: 1
