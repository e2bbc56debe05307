# Plain gradient descent.
_target_: torch.optim.SGD
lr:
  start: 1e-2
  end: 1e-2
  steps: 0
  shape: linear
max_grad_norm: null
visit_power: 0.0
