# DQN on Acrobot. Run it with `rlx tune sweeps/replay.yaml`, or with `wandb sweep`.
program: rlx
method: bayes
run_cap: 60
metric:
  name: eval/return
  goal: maximize
# A run evaluates ten times, so trials are compared after 10% and 40% of their steps.
early_terminate:
  type: hyperband
  min_iter: 1
  eta: 4
parameters:
  optimizer.lr:
    distribution: log_uniform_values
    min: 1.0e-5
    max: 1.0e-2
  agent.n_step:
    values: [1, 3, 5]
  agent.target_every:
    distribution: q_log_uniform_values
    min: 50
    max: 2000
    q: 50
  target:
    values: [max, double]
  value.hidden:
    values: [[32, 32], [64, 64]]
command:
  - ${env}
  - ${program}
  - agent=dqn
  - env=acrobot
  - trainer.steps=50000
  - seed=1000
  - seeds=3
  - ${args_no_hyphens}
