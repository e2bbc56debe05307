# @package _global_
agent:
  _target_: rlx.agents.planning_setup.planner
  method: value_iteration
  model: known
  gamma: ${tuned.gamma}
  tolerance: 1e-10
  in_place: false
  sweeps: null
  policy: uniform

tuned:
  gamma: 0.99
  iterations: 10000
  steps: 100000  # to count from, with agent.model=estimated
  epsilon: {start: 1.0, end: 1.0, steps: 1}  # the exploration group refers to it
