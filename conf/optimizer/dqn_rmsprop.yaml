# The centred RMSprop of Mnih et al. 2015.
_target_: rlx.values.rmsprop.CentredRMSprop
lr: 2.5e-4
decay: 0.95
eps: 9.765625e-6  # their 0.01 on a loss summed over 32 rows, which is 0.01 / 32^2 on the mean
max_grad_norm: null
