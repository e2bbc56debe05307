# Weights & Biases: online with credentials, otherwise offline.
_target_: rlx.tracking.wandb_logger.WandbLogger
project: null
entity: null
name: null
group: null
tags: []
mode: auto
timeout: 20
