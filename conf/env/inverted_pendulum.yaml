# Keep a pendulum above the horizontal under noisy forces (Lagoudakis & Parr 2003).
_target_: rlx.envs.poles.pole_task
name: inverted_pendulum
max_steps: null
num_envs: 1
random_starts: ${oc.select:tuned.random_starts,false}
train_max_steps: ${oc.select:tuned.train_max_steps,null}
