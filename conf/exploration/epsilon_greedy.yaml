# Any legal action with chance epsilon, otherwise a best one.
_target_: rlx.rules.exploration.EpsilonGreedy
epsilon:
  start: ${tuned.epsilon.start}
  end: ${tuned.epsilon.end}
  steps: ${tuned.epsilon.steps}
  shape: linear
