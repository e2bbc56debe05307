# RMSprop.
_target_: torch.optim.RMSprop
lr:
  start: ${oc.select:tuned.adam.lr.start,1e-3}
  end: ${oc.select:tuned.adam.lr.end,1e-3}
  steps: ${oc.select:tuned.adam.lr.steps,0}
  shape: linear
max_grad_norm: null
