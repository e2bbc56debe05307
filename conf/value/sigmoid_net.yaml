# For fitted agents: state and action in, sigmoids throughout, trained by full-batch Rprop.
_target_: rlx.fitting.sigmoid_net.sigmoid_net
hidden: ${oc.select:tuned.sigmoid_net.hidden,[20,20]}
epochs: ${oc.select:tuned.sigmoid_net.epochs,100}
reinitialise: ${oc.select:tuned.sigmoid_net.reinitialise,false}
bounds: ${oc.select:tuned.sigmoid_net.bounds,null}
first_step: ${oc.select:tuned.sigmoid_net.first_step,0.1}
largest_step: 50.0
