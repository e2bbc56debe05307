# @package _global_
agent:
  _target_: rlx.agents.online_setup.online_agent
  gamma: ${tuned.gamma}
  n_step: 1
  visits: every
  horizon: 1000
  planning_steps: 0
  policy: null
  behaviour: null

# For an env with no tuned file.
tuned:
  steps: 200000
  gamma: 0.99
  prefer: [table, linear, mlp]
  # Large steps spread the values, and small ones then average out chance. An accumulating trace
  # multiplies the step, so it starts lower. An env's file can add an entry for an agent.n_step.
  first_lr: {accumulating: 0.1}
  table:
    lr:
      start: ${oc.select:tuned.first_lr.${oc.select:traces.kind,${agent.n_step}},0.6}
      end: 0.002
      steps: ${tuned.steps}
  epsilon: {start: 1.0, end: 0.05, steps: 50000}
