# No env: learn from data.path alone, and estimate how good the policy is.
_target_: rlx.envs.none.NoEnv
