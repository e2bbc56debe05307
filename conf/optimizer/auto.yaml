# Plain gradient descent for a table or linear value, and Adam for a network.
_target_: auto
lr: null  # null takes the entry of default_lr for the approximator in use
default_lr:
  table: ${oc.select:tuned.table.lr,0.1}
  linear: ${oc.select:tuned.linear.lr,0.1}
  mlp: ${oc.select:tuned.mlp.lr,1e-3}
visit_power: 0.0
max_grad_norm: null
