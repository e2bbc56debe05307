# One value for each discrete observation and action.
_target_: rlx.values.choices.table
initial: 0.0
actions: ${oc.select:tuned.actions,outputs}
