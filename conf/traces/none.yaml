# No eligibility traces.
_target_: rlx.values.traces.NoTraces
