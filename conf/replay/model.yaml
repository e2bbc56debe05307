# Dyna's model: any observation and action seen so far, with one of its latest outcomes.
_target_: rlx.agents.sample_model.sample_model
outcomes: 16
