"""One piece of DQN work, as rlx and each peer is asked for it: an update after every step."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from benchmarks.harness import HERE, PLAIN, run_peer, run_rlx

GYM = ("env=gym", "env.id=CartPole-v1")
OWN_ENVS = f"--config-dir={HERE / 'peers'}"  # which makes that folder importable
# Each peer's venv and script.
PEERS = {
    "Stable-Baselines3": ("sb3", "sb3_dqn"),
    "SBX": ("sbx", "sbx_dqn"),
    "rejax": ("rejax", "rejax_dqn"),
    "Tianshou": ("tianshou", "tianshou_dqn"),
    "plain torch": (PLAIN, "plain_dqn"),
}


@dataclass(frozen=True)
class Work:
    hidden: tuple[int, int] = (64, 64)
    batch: int = 32
    seeds: int = 1
    steps: int = 10_000
    capacity: int = 10_000
    warm_up: int = 128
    lr: float = 1e-3
    gamma: float = 0.99
    epsilon: float = 0.1
    target_every: int = 500
    n_step: int = 1
    clips: bool = True  # both the error and the gradient's norm, as Stable-Baselines3 must
    env: str = "CartPole-v1"  # the peers' id; rlx steps its compiled CartPole unless told otherwise

    def __str__(self) -> str:
        seeds = f", {self.seeds} seeds" * (self.seeds > 1)
        replay = f", a replay of {self.capacity:,}" * (self.capacity != Work.capacity)
        return f"{self.hidden[0]}x{self.hidden[1]}, batch {self.batch}{seeds}{replay}"

    def overrides(self) -> list[str]:
        return [
            f"seeds={self.seeds}",
            f"trainer.steps={self.steps}",
            f"value.hidden={list(self.hidden)}",
            f"agent.batch_size={self.batch}",
            f"optimizer.lr={self.lr}",
            f"agent.gamma={self.gamma}",
            f"replay.capacity={self.capacity}",
            f"agent.learning_starts={self.warm_up + 1}",
            "agent.train_every=1",
            f"agent.target_every={self.target_every}",
            f"exploration.epsilon={self.epsilon}",
            f"agent.n_step={self.n_step}",
            *(["loss=huber", "optimizer.max_grad_norm=10"] if self.clips else []),
            "value.scaling=none",
            "trainer.log_every=1000",  # its default period in a run of the default length
            "trainer.eval_episodes=0",
        ]

    def on_rlx(self, *more: str) -> float:
        return self._per_update(run_rlx([OWN_ENVS, *self.overrides(), *more]))

    def on_peer(self, peer: str, **more: Any) -> float:
        return self._per_update(run_peer(*PEERS[peer], asdict(self) | more))

    def shortened(self, steps: int) -> "Work":
        """For a side so slow that fewer updates time it as well."""
        return replace(self, steps=steps)

    def _per_update(self, result: dict[str, Any]) -> float:
        expected = self.seeds * (self.steps - self.warm_up)
        if result["updates"] != expected:
            raise RuntimeError(f"{self} made {result['updates']} updates, not {expected}")
        return result["train_seconds"] / expected
