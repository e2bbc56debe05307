"""DQN on Pong beside Stable-Baselines3: the 2015 network, batch 32, an update every 4 steps."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Comparison, run_peer, run_rlx

CORES, WARM_UP, TRAIN_EVERY = 2, 100, 4


def comparisons() -> Iterator[Comparison]:
    yield comparison("cpu", steps=2_400, num_envs=1, targets={"float32": 1.7, "bf16": 3})


def comparison(device: str, steps: int, num_envs: int, targets: dict[str, float]) -> Comparison:
    variants = {
        f"Pong, {device}, {num_envs} env{'s' * (num_envs > 1)}, {precision}": (
            partial(_rlx, device, steps, num_envs, precision),
            target,
        )
        for precision, target in targets.items()
    }
    return Comparison("step", partial(_sb3, device, steps, num_envs), variants, "Stable-Baselines3")


def _seconds_per_step(result: dict) -> float:
    """Steps before the first update do not count, though rlx's time includes them."""
    return result["train_seconds"] / result["updates"] / TRAIN_EVERY


def _sb3(device: str, steps: int, num_envs: int) -> float:
    settings = {
        "warm_up": 2 * WARM_UP,
        "steps": steps // 2,
        "num_envs": num_envs,
        "device": device,
        "batch_size": 32,
        "learning_rate": 1e-4,
        "max_grad_norm": 10,
        "buffer_size": 20_000,
        "learning_starts": WARM_UP,
        "train_freq": max(TRAIN_EVERY // num_envs, 1),  # it counts steps of all envs at once
        "gradient_steps": max(num_envs // TRAIN_EVERY, 1),
        "target_update_interval": 1000,
        "exploration_initial_eps": 0.01,
        "exploration_final_eps": 0.01,
        "seed": 0,
    }
    return _seconds_per_step(run_peer("sb3", "sb3_pong", settings, CORES))


def _rlx(device: str, steps: int, num_envs: int, precision: str) -> float:
    overrides = [
        "env=atari",
        "env.life_loss=true",
        f"env.num_envs={num_envs}",
        f"device={device}",
        f"precision={precision}",
        f"threads={CORES}",
        f"trainer.steps={2 * steps}",
        "agent.batch_size=32",
        "optimizer.lr=1e-4",
        "optimizer.max_grad_norm=10",
        "replay.capacity=20000",
        f"agent.learning_starts={WARM_UP}",
        f"agent.train_every={TRAIN_EVERY}",
        "agent.target_every=1000",
        "exploration.epsilon=0.01",
        "agent.n_step=1",
        "loss=huber",
        "trainer.log_every=1000",
        "trainer.eval_episodes=0",
    ]
    return _seconds_per_step(run_rlx(overrides, CORES))
