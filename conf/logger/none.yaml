# Only the run directory.
_target_: rlx.tracking.listener.Listener
