"""Store small runs in the current format. Run it once for each new format, and never again."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import rlx
from rlx.tracking.summary import FORMAT

_STEPS = "trainer.steps=120 trainer.log_every=60"
_REPLAY = f"{_STEPS} agent.learning_starts=40 agent.batch_size=4 replay.capacity=50"
_FITTED = "trainer.steps=60 trainer.iterations=2"
CARTPOLE = [0.1, -0.2, 0.05, 0.3]
# Each run's overrides, and an observation at which its Q-values are kept.
RUNS = {
    "planning": ("agent=value_iteration env=frozen_lake trainer.iterations=6", 14),
    "table": (f"agent=dyna_q env=cliff_walking {_STEPS} env.max_steps=50", 36),
    "traces": (f"agent=sarsa_lambda env=mountain_car {_STEPS}", [-0.5, 0.0]),
    "fused": (f"agent=per_dqn value.hidden=[4] env=gym env.id=CartPole-v1 {_REPLAY}", CARTPOLE),
    "torch": (f"agent=rainbow value.hidden=[4] value.backend=torch device=cpu {_REPLAY}", CARTPOLE),
    "noisy": (f"agent=rainbow value.hidden=[4] head.atoms=5 {_REPLAY}", CARTPOLE),
    "rmsprop": (f"optimizer=rmsprop value.hidden=[4] {_REPLAY}", CARTPOLE),
    "lspi": (f"agent=lspi features=polynomial features.degree=1 {_FITTED}", CARTPOLE),
    "fqi": (f"agent=fqi value.n_estimators=2 {_FITTED}", CARTPOLE),
    "nfq": (f"agent=nfq value.hidden=[3] value.epochs=2 {_FITTED}", CARTPOLE),
}

if __name__ == "__main__":
    home = Path(__file__).parent.resolve() / str(FORMAT)
    home.mkdir()
    for name, (overrides, obs) in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            common = "seeds=2 trainer.eval_episodes=2 logger=none"
            run = rlx.run(f"{overrides} {common} hydra.run.dir=run", quiet=True)
            shutil.rmtree("run/pictures", ignore_errors=True)
            q = rlx.load(run, seed=1).q_values(obs).tolist()
            Path("expected.json").write_text(json.dumps({"obs": obs, "q": q}))
            shutil.make_archive(str(home / name), "zip")
            os.chdir(home)
