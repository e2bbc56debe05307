"""What default checkpoints cost, and whether memory stays flat over a long run."""

import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

import rlx
from rlx.tracking.checkpoints import CheckpointWriter
from rlx.tracking.run_directory import RunDirectory

RUNS = {
    "bare `rlx`": "",
    "Q-learning, 1,000 seeds": "agent=q_learning env=taxi seeds=1000 workers=1",
    # Never learning is the worst case: the replay fills many times as fast as it would.
    "Pong, filling a replay of 300,000": "env=atari env.num_envs=8 trainer.steps=300000 "
    "replay.capacity=300000 agent.learning_starts=300000 trainer.eval_episodes=0",
}


def run(overrides):
    with tempfile.TemporaryDirectory() as folder:
        result = rlx.run(f"{overrides} logger=none hydra.run.dir={folder}", quiet=True)
        size = sum(path.stat().st_size for path in Path(folder).glob("checkpoints/*/*"))
    return result.summary, size


def saving_costs():
    print("| run | training | checkpoints | the last | its size |\n|---|---|---|---|---|")
    save = CheckpointWriter.save
    for name, overrides in RUNS.items():
        seconds = []

        def timed_save(self, seconds=seconds):
            started = time.perf_counter()
            save(self)
            seconds.append(time.perf_counter() - started)

        with mock.patch.object(CheckpointWriter, "save", timed_save):
            summary, size = run(overrides)
        training = summary.train_seconds - sum(seconds[:-1])
        share = f"{len(seconds)}, taking {sum(seconds) / training:.1%}"
        print(
            f"| {name} | {training:.1f} s | {share} | {seconds[-1]:.2f} s | {size / 1e6:,.0f} MB |"
        )


def memory_over_a_long_run():
    update, resident = RunDirectory.update, []

    def measured_update(self, progress):
        update(self, progress)
        resident.append(psutil.Process().memory_info().rss / 1e6)

    with mock.patch.object(RunDirectory, "update", measured_update):
        run("trainer.steps=500000 trainer.checkpoint_every=10000")
    print(f"Ten times the default run: {resident[24]:.0f} MB with its replay full, ", end="")
    print(f"and {resident[-1]:.0f} MB at the end.\n")


if __name__ == "__main__":
    memory_over_a_long_run()
    saving_costs()
