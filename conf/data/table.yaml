# Logged decisions from a CSV or Parquet file, named by data.path.
_target_: rlx.data.log.logged_data
path: null
obs: null
categorical: []
action: action
actions: null
reward: reward
terminated: auto
truncated: auto
episode: auto
step: auto
last_is_terminal: false
holdout: 0.2
