# For fitted agents: state and action in, sigmoids throughout, trained by full-batch Rprop.
_target_: rlx.fitting.sigmoid_net.sigmoid_net
hidden: ${oc.select:tuned.sigmoid_net.hidden,[20,20]}
actions: ${oc.select:tuned.sigmoid_net.actions,inputs}
epochs: ${oc.select:tuned.sigmoid_net.epochs,100}
reinitialise: ${oc.select:tuned.sigmoid_net.reinitialise,false}
bounds: ${oc.select:tuned.sigmoid_net.bounds,targets}
first_step: ${oc.select:tuned.sigmoid_net.first_step,0.1}
largest_step: ${oc.select:tuned.sigmoid_net.largest_step,50.0}
weight_decay: ${oc.select:tuned.sigmoid_net.weight_decay,0.0}
