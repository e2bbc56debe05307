"""Q-learning and SARSA(lambda) beside MushroomRL and a plain script, which take seeds in turn."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import PLAIN, Comparison, run_peer, run_rlx

CLIFF = {"env": "cliff_walking", "epsilon": 0.1, "lr": 0.5, "steps": 100_000, "seeds": 1}
CAR = {"env": "mountain_car", "epsilon": 0.0, "lr": 0.1, "lam": 0.9, "steps": 20_000, "seeds": 1}
CAR |= {"tilings": 8, "tiles": 8}
FINE_CAR = CAR | {"tilings": 32, "tiles": 32, "steps": 10_000}
MUSHROOM, SCRIPT = ("mushroom", "mushroom_online"), (PLAIN, "plain_q_learning")


def comparisons() -> Iterator[Comparison]:
    for case, settings, targets in (
        ("Q-learning, cliff walking", CLIFF, {1: 3, 10: 2, 100: 150}),
        ("SARSA(λ), mountain car, 8 tilings of 8x8", CAR, {1: 15, 10: 2, 100: 200}),
        ("SARSA(λ), 32 tilings of 32x32", FINE_CAR, {1: 2, 100: 2}),
    ):
        variants = {
            case if seeds == 1 else f"the same, {seeds} seeds": (
                partial(_rlx, settings | {"seeds": seeds}),
                target,
            )
            for seeds, target in targets.items()
        }
        if "lam" in settings:  # the peer keeps even the traces that have all but vanished
            variants["one seed, `traces.cutoff=0`"] = partial(_rlx, settings, "traces.cutoff=0"), 2
        yield Comparison("step", partial(_peer, MUSHROOM, settings), variants, "MushroomRL")

    gym = CLIFF | {"env": "gym env.id=CliffWalking-v1"}
    variants = {
        "Q-learning, cliff walking": (partial(_rlx, CLIFF), 1),
        "the same through `env=gym`": (partial(_rlx, gym), 1),
        "the same through `env=gym`, 10 seeds": (
            partial(_rlx, gym | {"seeds": 10, "steps": 20_000}),
            1,
        ),
    }
    yield Comparison("step", partial(_peer, SCRIPT, CLIFF), variants, "plain NumPy")


def overrides(settings: dict) -> list[str]:
    agent = ["agent=q_learning"]
    if "lam" in settings:  # MushroomRL's traces accumulate
        agent = ["agent=sarsa_lambda", "traces=accumulating", f"traces.lam={settings['lam']}"]
        agent += ["features=tile", *(f"features.{k}={settings[k]}" for k in ("tilings", "tiles"))]
    return [
        *agent,
        *f"env={settings['env']}".split(),
        f"exploration.epsilon={settings['epsilon']}",
        f"optimizer.lr={settings['lr']}",
        f"seeds={settings['seeds']}",
        f"trainer.steps={settings['steps']}",
        "agent.gamma=1",
        "env.max_steps=0",
        "value.initial=0",
        "trainer.log_every=2000",  # its default period in a run of the default length
        "trainer.eval_episodes=0",
    ]


def _peer(script: tuple[str, str], settings: dict) -> float:
    return run_peer(*script, settings)["train_seconds"] / settings["steps"]


def _rlx(settings: dict, *more: str) -> float:
    result = run_rlx([*overrides(settings), *more])
    return result["train_seconds"] / result["steps"]
