# LSPI's features and regularisation on the inverted pendulum.
# Run it with `rlx tune sweeps/fitted.yaml`, or with `wandb sweep`.
program: rlx
method: random
run_cap: 20
metric:
  name: final/return
  goal: maximize
parameters:
  features.centres:
    values: [2, 3, 5]
  agent.ridge:
    distribution: log_uniform_values
    min: 1.0e-6
    max: 1.0
  agent.gamma:
    values: [0.9, 0.95, 0.99]
command:
  - ${env}
  - ${program}
  - agent=lspi
  - env=inverted_pendulum
  - features=rbf
  - features.low=[-0.785,-1]
  - features.high=[0.785,1]
  - trainer.episodes=200
  - trainer.eval_every=0
  - seed=1000
  - seeds=5
  - ${args_no_hyphens}
