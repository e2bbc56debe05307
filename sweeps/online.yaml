# SARSA(lambda) with tile coding on MountainCar.
# Run it with `rlx tune sweeps/online.yaml`, or with `wandb sweep`.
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
    min: 0.02
    max: 1.5
  traces.lam:
    distribution: q_uniform
    min: 0.0
    max: 0.98
    q: 0.02
  traces:
    values: [accumulating, replacing, dutch]
  # 4 tiles would start fastest and end worst, which misleads pruning.
  features.tiles:
    values: [8, 16]
command:
  - ${env}
  - ${program}
  - agent=sarsa_lambda
  - env=mountain_car
  - features=tile
  - trainer.steps=60000
  - seed=1000
  - seeds=5
  - ${args_no_hyphens}
