"""DQN on CartPole beside Stable-Baselines3: equal settings, an update every step, logging on."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, run_peer, run_rlx

STEPS, WARM_UP = 10_000, 128
# Hidden layers, batch size, and the ratio to reach. Through `env=gym` it is 70% of that.
SIZES = [([64, 64], 32, 25), ([120, 84], 128, 10), ([256, 256], 64, 5)]


def comparisons() -> Iterator[Comparison]:
    for hidden, batch, target in SIZES:
        case, ours = f"{hidden[0]}x{hidden[1]}, batch {batch}", partial(_rlx, hidden, batch)
        yield Comparison(
            "update",
            partial(_sb3, hidden, batch),
            {
                case: (ours, target),
                f"{case}, `env=gym`": (
                    partial(ours, "env=gym", "env.id=CartPole-v1"),
                    0.7 * target,
                ),
            },
        )


def _sb3(hidden: list[int], batch: int) -> float:
    settings = {
        "steps": STEPS,
        "policy_kwargs": {"net_arch": hidden},
        "batch_size": batch,
        "learning_rate": 1e-3,
        "max_grad_norm": 10,
        "gamma": 0.99,
        "buffer_size": 100_000,
        "learning_starts": WARM_UP,
        "train_freq": 1,
        "target_update_interval": 500,
        "exploration_initial_eps": 0.1,
        "exploration_final_eps": 0.1,
        "seed": 0,
    }
    result = run_peer("sb3", "sb3_dqn", settings)
    return result["train_seconds"] / result["updates"]


def _rlx(hidden: list[int], batch: int, *more: str) -> float:
    result = run_rlx(
        [
            f"trainer.steps={STEPS}",
            f"value.hidden={hidden}",
            f"agent.batch_size={batch}",
            "optimizer.lr=1e-3",
            "optimizer.max_grad_norm=10",
            "agent.gamma=0.99",
            "replay.capacity=100000",
            f"agent.learning_starts={WARM_UP + 1}",
            "agent.train_every=1",
            "agent.target_every=500",
            "exploration.epsilon=0.1",
            "agent.n_step=1",
            "loss=huber",
            "value.scaling=none",
            "trainer.log_every=1000",  # its default period in a run of the default length
            "trainer.eval_episodes=0",
            *more,
        ]
    )
    return result["train_seconds"] / result["updates"]
