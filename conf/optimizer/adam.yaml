# Adam. Add more of its arguments with a plus: +optimizer.eps=1e-4.
_target_: torch.optim.Adam
lr:
  start: ${oc.select:tuned.adam.lr.start,1e-3}
  end: ${oc.select:tuned.adam.lr.end,1e-3}
  steps: ${oc.select:tuned.adam.lr.steps,0}
  shape: linear
max_grad_norm: null
