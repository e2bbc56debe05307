"""Online agents put together without Hydra, and a record of what they experienced."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from rlx.agents.online_setup import online_agent
from rlx.agents.sample_model import sample_model
from rlx.envs.finite.problem import Mdp
from rlx.envs.finite.task import FiniteTask
from rlx.mdp.model import Model
from rlx.rules.exploration import EpsilonGreedy
from rlx.rules.losses import Squared
from rlx.rules.targets import Max
from rlx.training.trainer import Trainer
from rlx.values.choices import linear, table
from rlx.values.mlp import mlp
from rlx.values.optimizer import Optimizer

STATES, ACTIONS, GAMMA, LR, EPSILON = 5, 3, 0.9, 0.2, 0.4
MOVES = np.array([-0.25, 0.0, 0.25], np.float32)


def random_task(max_steps=0, end_chance=0.1):
    """A dense random MDP, in which action 2 is illegal in state 0."""
    random, outcomes = np.random.default_rng(0), []
    for state, action in np.ndindex(STATES, ACTIONS):
        for after, chance in enumerate(random.dirichlet(np.ones(STATES))):
            for ends, share in ((True, end_chance), (False, 1 - end_chance)):
                if (state, action) != (0, 2):
                    reward = random.integers(-8, 9) / 4
                    outcomes.append((state, action, chance * share, after, reward, ends))
    model = Model.from_outcomes((STATES, ACTIONS), outcomes, np.ones(STATES))
    return FiniteTask(Mdp(model), max_steps)


def value_maker(spaces, kind="table", lr=LR, features=None, optimizer=None, **options):
    optimizer = optimizer or Optimizer("auto", lr)
    if kind == "mlp":
        return partial(mlp, spaces=spaces, optimizer=optimizer, hidden=[8], **options)
    if kind == "table":
        return partial(table, spaces=spaces, optimizer=optimizer, **options)

    def make_features(spaces, variant=0):
        return features(spaces)

    return partial(
        linear, spaces=spaces, optimizer=optimizer, make_features=make_features, **options
    )


def trainer_for(
    task, seeds=(0,), value=None, rule=Max, traces=None, epsilon=EPSILON, gamma=GAMMA, **settings
):
    make_value = value_maker(task.spaces, **value or {})
    agent = online_agent(
        seeds,
        task,
        make_value(seeds),
        Squared(seeds),
        traces,
        make_value,
        rule,
        partial(EpsilonGreedy, seeds, epsilon),
        lambda batch_size: sample_model(seeds, task.spaces, 4, 100),
        gamma=gamma,
        **settings,
    )
    return Trainer(agent, task.make(seeds, "train", 1, task.max_steps))


def experience(trainer, steps):
    """Train, and list the first seed's steps. `planned` is SARSA's next action."""
    history = []
    for _ in range(steps):
        trainer.interact(trainer.step + 1)
        t = trainer.envs.transition
        history.append(
            SimpleNamespace(
                obs=t.obs[0, 0].copy(),
                next_obs=t.next_obs[0, 0].copy(),
                state=int(t.obs[0, 0, 0]),
                action=t.action.item(0),
                reward=t.reward.item(0),
                after=int(t.next_obs[0, 0, 0]),
                legal=t.next_mask[0, 0].copy(),
                terminated=t.terminated.item(0),
                ended=t.ended.item(0),
                planned=trainer.agent.planned.item(0),
            )
        )
    return history


def episodes(history):
    """The complete episodes of a history."""
    ends = [t + 1 for t, step in enumerate(history) if step.ended]
    return [history[start:stop] for start, stop in zip([0, *ends], ends, strict=False)]


def q_table(value, states=STATES, s=0, n_seeds=1):
    obs = np.tile(np.arange(states, dtype=np.float32)[None, :, None], (n_seeds, 1, 1))
    return value.predict(obs)[s]


def slide(obs, cost):
    """An afterstate function: each action moves along the line, at a price."""
    after = obs[:, :, None] + MOVES[:, None]
    return after, np.broadcast_to(-cost * abs(MOVES), after.shape[:3]).astype(float)
