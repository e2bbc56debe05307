"""Q-learning and SARSA(lambda) beside MushroomRL: equal settings, one core, logging on."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, run_peer, run_rlx

CLIFF = {"env": "cliff_walking", "epsilon": 0.1, "lr": 0.5, "steps": 100_000}
CAR = {"env": "mountain_car", "epsilon": 0.0, "lr": 0.1, "lam": 0.9, "steps": 20_000}
# MushroomRL's traces accumulate.
SARSA_LAMBDA = ["agent=sarsa_lambda", "features=tile", "features.tilings=8", "features.tiles=8"]
SARSA_LAMBDA += ["traces=accumulating", f"traces.lam={CAR['lam']}"]


def comparisons() -> Iterator[Comparison]:
    for case, settings, agent, targets in (
        ("Q-learning, cliff walking", CLIFF, ["agent=q_learning"], (3, 150)),
        ("SARSA(lambda), mountain car", CAR, SARSA_LAMBDA, (15, 200)),
    ):
        ours = partial(_rlx, settings, agent)
        yield Comparison(
            "step",
            partial(_mushroom, settings),
            {
                f"{case}, 1 seed": (partial(ours, 1, 100_000), targets[0]),
                f"{case}, 100 seeds": (partial(ours, 100, settings["steps"]), targets[1]),
            },
        )


def _mushroom(settings: dict) -> float:
    result = run_peer("mushroom", "mushroom_online", settings)
    return result["train_seconds"] / result["steps"]


def _rlx(settings: dict, agent: list[str], seeds: int, steps: int) -> float:
    result = run_rlx(
        [
            *agent,
            f"env={settings['env']}",
            f"exploration.epsilon={settings['epsilon']}",
            f"optimizer.lr={settings['lr']}",
            f"seeds={seeds}",
            f"trainer.steps={steps}",
            "agent.gamma=1",
            "env.max_steps=0",
            "value.initial=0",
            "trainer.log_every=2000",  # its default period in a run of the default length
            "trainer.eval_episodes=0",
        ]
    )
    return result["train_seconds"] / result["steps"]
