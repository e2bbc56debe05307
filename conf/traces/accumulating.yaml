# Each visit adds its gradient to the trace. For any differentiable approximator.
_target_: rlx.values.traces.Traces
kind: accumulating
lam: ${oc.select:tuned.lam,0.8}
cutoff: 1e-4
