# Which discount gets a planner across the large FrozenLake within its time limit.
# Run it with `rlx tune sweeps/planning.yaml`, or with `wandb sweep`.
program: rlx
method: grid
metric:
  name: final/return
  goal: maximize
parameters:
  agent.gamma:
    values: [0.8, 0.9, 0.95, 0.99, 0.999]
  agent:
    values: [value_iteration, policy_iteration]
command:
  - ${env}
  - ${program}
  - env=frozen_lake
  - env.id=FrozenLake8x8-v1
  - trainer.eval_episodes=500
  - trainer.eval_every=0
  - seed=1000
  - seeds=3
  - ${args_no_hyphens}
