# Plain gradient descent.
_target_: torch.optim.SGD
lr:
  start: ${oc.select:tuned.sgd.lr.start,1e-2}
  end: ${oc.select:tuned.sgd.lr.end,1e-2}
  steps: ${oc.select:tuned.sgd.lr.steps,0}
  shape: linear
max_grad_norm: ${oc.select:tuned.max_grad_norm,null}
visit_power: 0.0
