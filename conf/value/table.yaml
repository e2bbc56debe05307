# One value for each discrete observation and action.
_target_: rlx.values.choices.table
initial: ${oc.select:tuned.initial,0.0}
actions: ${oc.select:tuned.actions,outputs}
