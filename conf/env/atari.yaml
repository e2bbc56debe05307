# An Atari 2600 game from pixels, named by env.game.
_target_: rlx.envs.atari.AtariTask
game: pong
protocol: noop  # up to 30 no-ops open a game; or sticky: a quarter of the frames repeat an action
actions: minimal  # or all 18
life_loss: false
clip_rewards: true
eval_epsilon: 0.001
max_steps: 27000
eval_max_steps: null  # a shorter time limit for evaluation
num_envs: 1
threads: ${threads}
