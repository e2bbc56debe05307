# One Slurm array task for each job of a grid. Needs the slurm extra.
defaults:
  - submitit_slurm

name: rlx
timeout_min: 240
# A job that meets that limit saves a checkpoint and is requeued, up to this many times.
max_num_timeout: 100
# A job shares its seeds among this many cores.
cpus_per_task: 1
mem_gb: 4
partition: null
account: null
gpus_per_node: null
# How many jobs may run at once.
array_parallelism: 256
