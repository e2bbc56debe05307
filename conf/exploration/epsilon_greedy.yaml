# Any legal action with chance epsilon, otherwise a best one.
_target_: rlx.rules.exploration.EpsilonGreedy
epsilon:
  start: ${oc.select:tuned.noisy_${oc.select:value.noisy,False}.start,${tuned.epsilon.start}}
  end: ${oc.select:tuned.noisy_${oc.select:value.noisy,False}.end,${tuned.epsilon.end}}
  steps: ${tuned.epsilon.steps}
  shape: linear
