"""Reading the text of an override, without Hydra."""

import re


def override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def is_incidental(override: str) -> bool:
    """Whether it only says where a job runs or logs, which cannot change its result."""
    key = override_key(override)
    group = re.split("[./]", key)[0]
    return group in ("workers", "logger", "hydra") or key == "trainer.checkpoint_every"
