# @package tuned
# A maze's values must spread from the goal to every cell, and its steps are cheap.
steps: 1000000
# At 0.99, idling for ever costs no more than one hole, and on-policy learners settle for it.
gamma: 0.997
epsilon: {start: 0.2, end: 0.01, steps: "${tuned.steps}"}
