# No eligibility traces.
_target_: rlx.values.traces.no_traces
