"""Overrides and their dotted keys, without Hydra."""

from typing import Any


def override_key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def is_under(key: str, *names: str) -> bool:
    """Whether it is one of those keys, or lies inside one."""
    return any(f"{key}.".startswith(f"{name}.") for name in names)


def is_incidental(override: str) -> bool:
    """Whether it only says where a job runs or logs, which cannot change its result."""
    key = override_key(override).replace("/", ".")
    return is_under(key, "workers", "logger", "hydra", "trainer.checkpoint_every")


def flatten(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys, as they are written in overrides."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        nested = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{key}.") if nested else {f"{prefix}{key}": value}
    return flat
