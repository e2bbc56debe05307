# @package _global_
agent:
  _target_: rlx.agents.replay.ReplayAgent
  gamma: ${tuned.gamma}
  n_step: ${tuned.n_step}
  batch_size: ${tuned.batch_size}
  learning_starts: ${tuned.learning_starts}
  train_every: ${tuned.train_every}
  updates: 1
  target_network: frozen
  target_every: ${tuned.target_every}
  tau: 0.01
  reward_scale: ${oc.select:tuned.reward_scale,1}

# For an env with no tuned file.
tuned:
  steps: 100000
  gamma: 0.99
  n_step: 3
  batch_size: 64
  learning_starts: 1000
  train_every: 2
  target_every: 250
  capacity: 100000
  mlp:
    hidden: [64, 64]
  adam:
    lr: {start: 1e-3, end: 5e-5, steps: "${tuned.steps}"}
  epsilon: {start: 1.0, end: 0.05, steps: 20000}
