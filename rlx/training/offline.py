"""What stands in for the final evaluation of a run with no env."""

import numpy as np

from rlx.data.estimates import FittedEvaluation, bellman_residual
from rlx.envs.none import NoEnv
from rlx.fitting.per_seed import predict_rows
from rlx.interfaces import Agent, Arrays
from rlx.training.trainer import Trainer


def estimate(agent: Agent, task: NoEnv, iterations: int) -> Arrays:
    """Named [S] arrays.

    The run's policy has learned from every row, since leaving some out could cost it whole states
    and actions. So the residual is that of a second fit, made without the held-out episodes.
    """
    batch, n_seeds = task.data.transitions(task.spaces), len(agent.updates)
    evaluation = FittedEvaluation(batch, task.spaces, agent.gamma)
    returns = map(
        evaluation.discounted_return, predict_rows(agent.value, evaluation.asked, n_seeds)
    )
    estimates = {"fqe_return": np.array(list(returns))}
    if len(rows := batch.take(task.data.held_out(batch))):
        second = task.agent_without_held_out()
        Trainer(second, None).iterate(iterations)
        values = (predict_rows(second.value, obs, n_seeds) for obs in (rows.obs, rows.next_obs))
        residuals = [
            bellman_residual(rows, q, q_next, agent.gamma, on_policy=agent.predicts)
            for q, q_next in zip(*values, strict=True)
        ]
        estimates["held_out_residual"] = np.array(residuals)
    return estimates
