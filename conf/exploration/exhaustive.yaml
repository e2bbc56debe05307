# Every sequence of actions in turn, for a small deterministic env such as blind_cliffwalk.
_target_: rlx.rules.exhaustive.Exhaustive
