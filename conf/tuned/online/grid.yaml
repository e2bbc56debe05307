# @package tuned
# A maze's values must spread from the goal to every cell, and its steps are cheap.
steps: 1000000
# At 0.99, idling for ever costs no more than one hole, and on-policy learners settle for it.
gamma: 0.997
epsilon:
  start: ${oc.select:tuned.exploring.${agent.n_step}.start,0.2}
  end: ${oc.select:tuned.exploring.${agent.n_step}.end,0.01}
  steps: ${tuned.steps}
# The return of a whole walk is very noisy, and an action that one has maligned must be tried again.
first_lr: {episode: 0.02}
exploring:
  episode: {start: 0.5, end: 0.1}
