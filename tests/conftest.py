import itertools
import os

import pytest

import rlx

# No test may reach the W&B service, or use the credentials of whoever runs it.
for name in [name for name in os.environ if name.startswith("WANDB_")]:
    del os.environ[name]
os.environ |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def train(tmp_path):
    """`rlx.run` into a temporary directory, without W&B unless the overrides ask for it."""
    numbers = itertools.count()

    def run(*overrides, **options):
        directory = tmp_path / f"run{next(numbers)}"
        places = [f"hydra.{kind}.dir='{directory}'" for kind in ("run", "sweep")]
        logger = [] if any(item.startswith("logger") for item in overrides) else ["logger=none"]
        return rlx.run([*overrides, *logger, *places], **{"report": False} | options)

    return run
