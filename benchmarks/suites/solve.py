"""The whole process of a bare `rlx`, beside Stable-Baselines3 with its zoo's CartPole settings."""

from collections.abc import Iterator

from benchmarks.harness import Comparison, run_peer, run_rlx

SOLVED = 475
ZOO = {
    "policy_kwargs": {"net_arch": [256, 256]},
    "learning_rate": 2.3e-3,
    "batch_size": 64,
    "buffer_size": 100_000,
    "learning_starts": 1000,
    "gamma": 0.99,
    "target_update_interval": 10,
    "train_freq": 256,
    "gradient_steps": 128,
    "exploration_fraction": 0.16,
    "exploration_final_eps": 0.04,
}


def comparisons() -> Iterator[Comparison]:
    yield Comparison(
        "process", _sb3, {"bare `rlx` solves CartPole": (_rlx, 10)}, "Stable-Baselines3"
    )


def _sb3() -> float:
    settings = {"env": "CartPole-v1", "steps": 50_000, "options": ZOO}
    return run_peer("sb3", "sb3_dqn", settings)["process_seconds"]


def _rlx() -> float:
    result = run_rlx([])
    if result["eval_returns"][0] < SOLVED:
        raise RuntimeError(f"rlx scored {result['eval_returns'][0]}, which is not solved")
    return result["process_seconds"]
