# Tuned values are pulled, not pushed: the family and tuned/<family>/<env> write under `tuned`,
# and an option reads what it needs from there. Swapping an option then leaves no stale keys.
defaults:
  - _self_
  - rlx_env_kwargs
  - env: cartpole
  - family: replay
  - value: auto
  - head: scalar
  - features: auto
  - traces: none
  - data: table
  - target: max
  - loss: squared
  - replay: uniform
  - exploration: epsilon_greedy
  - optimizer: adam
  - logger: wandb
  - optional tuned/bounds: ${env}
  - optional tuned: ${family}/${env}
  - agent: dqn
  - experiment: null
  # rlx uses none of these, and each would be read for every job.
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/hydra_logging: null
  - override hydra/job_logging: null
  - override hydra/env: null

seed: 0
seeds: 1
workers: null
threads: 1
init_from: null
device: auto
precision: ${oc.select:tuned.precision,float32}

# Here, so that a sampler from a user's own file has as much memory as those it is compared with.
replay:
  capacity: ${oc.select:tuned.capacity,100000}

trainer:
  steps: ${oc.select:tuned.steps,null}
  episodes: ${oc.select:tuned.episodes,null}
  iterations: ${oc.select:tuned.iterations,null}
  log_every: null
  eval_every: null
  checkpoint_every: null
  eval_episodes: ${oc.select:tuned.eval_episodes,20}
  eval_max_steps: ${oc.select:tuned.eval_max_steps,10000}
  eval_share: ${oc.select:tuned.eval_share,0.5}

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-${hydra.runtime.choices.agent}-${hydra.runtime.choices.env}
  sweep:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}-grid
