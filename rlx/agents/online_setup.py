"""Putting an online agent together from its parts, and refusing those that do not combine."""

from collections.abc import Callable, Sequence
from typing import Literal

from rlx.agents.aims import Aim, Control, Prediction
from rlx.agents.fixed_policy import Chances, FixedPolicy
from rlx.agents.online import DynaAgent, OnlineAgent
from rlx.agents.prediction import PredictionAgent
from rlx.agents.returns import Returns
from rlx.errors import UsageError
from rlx.images import image_of
from rlx.interfaces import Approximator, Task
from rlx.replay.memory import Replay
from rlx.rules.exploration import Exploration
from rlx.rules.losses import Huber
from rlx.rules.targets import TargetRule
from rlx.settings import Count, Natural, Probability
from rlx.streams import stream_seed
from rlx.values.encodings import StateValues
from rlx.values.pair import Pair
from rlx.values.traces import NoTraces, Traces


def online_agent(
    seeds: Sequence[int],
    env: Task,
    value: Approximator,
    loss: Huber,
    traces: Traces | NoTraces | None,
    make_value: Callable[..., Approximator],
    # A run's stored config lacks the groups that it did not use.
    make_target: Callable[[], TargetRule] | None = None,
    make_exploration: Callable[[], Exploration] | None = None,
    make_replay: Callable[..., Replay] | None = None,
    *,
    gamma: Probability,
    n_step: Count | Literal["episode"] = 1,
    visits: Literal["first", "every"] = "every",
    horizon: Count = 1000,
    planning_steps: Natural = 0,
    policy: Chances | None = None,
    behaviour: Chances | None = None,
) -> OnlineAgent:
    """Control, or with `policy` the prediction of that policy's values."""
    whole, traces = n_step == "episode", None if isinstance(traces, NoTraces) else traces
    _check(env, traces, n_step != 1, planning_steps > 0, policy is not None, behaviour is not None)
    state_values = isinstance(value, StateValues)
    aim: Aim
    if policy is not None:
        wanted = FixedPolicy("agent.policy", policy, env.spaces)
        other = None if behaviour is None else FixedPolicy("agent.behaviour", behaviour, env.spaces)
        aim = Prediction(seeds, wanted, other)
    elif state_values:
        raise UsageError(
            "value.actions=none values states, which cannot tell actions apart. "
            "Use value.actions=outputs, or predict a policy with agent=td_lambda."
        )
    else:
        assert make_exploration and make_target
        aim = Control(make_exploration(), make_target(), has_traces=traces is not None)
    if "q_online" in aim.needs:
        if traces:
            raise UsageError(
                "target=double gives each step to one of two learners, which breaks the chain "
                "that a trace follows. Use traces=none, with agent.n_step if you wish."
            )
        value = Pair(seeds, value, make_value(seeds=[stream_seed(s, "second") for s in seeds]))

    returns = None
    if n_step != 1:
        returns = Returns(
            len(seeds),
            env.spaces.n_columns,
            horizon if n_step == "episode" else n_step,
            gamma,
            whole=whole,
            first_visits=whole and visits == "first",
            state_values=state_values,
        )
    eligibility = traces.on(value, gamma, env.spaces.n_actions) if traces else None
    parts = (seeds, value, aim, loss, gamma, eligibility, returns)
    agent: OnlineAgent
    if isinstance(aim, Prediction):
        agent = PredictionAgent(*parts)
        agent.compare_with(env, aim.policy)
    elif planning_steps:
        assert make_replay
        agent = DynaAgent(*parts)
        agent.add_model(env, make_replay(batch_size=1), planning_steps)
    else:
        agent = OnlineAgent(*parts)
    if not whole:
        reason = "it applies to Monte Carlo returns (agent.n_step=episode)"
        agent.ignored = dict.fromkeys(("agent.visits", "agent.horizon"), reason)
    return agent


def _check(
    env: Task, traces: Traces | None, waits: bool, plans: bool, predicts: bool, off_policy: bool
) -> None:
    if env.num_envs != 1:
        raise UsageError(
            "env.num_envs must be 1 for an online agent, which learns from each step before it "
            "takes the next. Use seeds=N for more runs at once."
        )
    if plans and image_of(env.spaces):
        raise UsageError("agent.planning_steps cannot model images. Set it to 0, or use agent=dqn.")
    if traces and waits:
        raise UsageError(
            "agent.n_step and traces are two ways to look ahead, and do not combine. "
            "Use agent.n_step=1 or traces=none."
        )
    if plans and (traces or predicts):
        raise UsageError(
            "agent.planning_steps replays single steps to improve a policy, so it does not "
            "combine with traces or agent.policy. Set it to 0."
        )
    if off_policy and not predicts:
        raise UsageError(
            "agent.behaviour is for off-policy prediction. "
            "Use agent=td_lambda, or shape a control agent's behaviour with exploration=..."
        )
