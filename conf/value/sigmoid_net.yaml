# For fitted agents: state and action in, sigmoids throughout, trained by full-batch Rprop.
_target_: rlx.fitting.sigmoid_net.sigmoid_net
hidden: ${oc.select:tuned.sigmoid_net.hidden,[10,10]}
actions: ${oc.select:tuned.sigmoid_net.actions,inputs}
epochs: ${oc.select:tuned.sigmoid_net.epochs,100}
reinitialise: ${oc.select:tuned.sigmoid_net.reinitialise,true}
bounds: ${oc.select:tuned.sigmoid_net.bounds,targets}
first_step: ${oc.select:tuned.sigmoid_net.first_step,0.1}
largest_step: 50.0
weight_decay: ${oc.select:tuned.sigmoid_net.weight_decay,2.5e-5}
