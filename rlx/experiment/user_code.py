"""The user's own code that a config names: how it reaches other processes."""

import itertools
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import cloudpickle

from rlx.errors import UsageError, suggest
from rlx.importing import SCRIPT
from rlx.overrides import flatten, override_key

# For each group that takes a user's class: the option for it, and the key that names it.
_OWN_OPTIONS = {
    "env": ("custom", "factory"),
    "value": ("module", "_target_"),
    **dict.fromkeys(
        ("target", "replay", "exploration", "features", "loss"), ("custom", "_target_")
    ),
}


@dataclass(frozen=True)
class ScriptCode:
    """What the calling script or notebook has defined or registered, which no import brings.

    Unpickling it in another process defines and registers the same there.
    """

    import_paths: tuple[str, ...]
    objects: dict[str, Any]
    env_spec: Any

    @classmethod
    def named_in(cls, config: dict[str, Any], import_paths: tuple[str, ...]) -> "ScriptCode":
        script = vars(sys.modules[SCRIPT])
        names = {name for module, name in named_objects(config) if module == SCRIPT}
        registry = getattr(sys.modules.get("gymnasium"), "registry", {})
        spec = registry.get(config["env"].get("id"))
        if spec and str(spec.entry_point).startswith(f"{SCRIPT}:"):
            spec = replace(spec, entry_point=script[spec.entry_point.partition(":")[2]])
        return cls(import_paths, {name: script[name] for name in names & set(script)}, spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return _install, (self.import_paths, cloudpickle.dumps((self.objects, self.env_spec)))


def with_own_parts(overrides: Sequence[str], parts: Mapping[str, Any]) -> list[str]:
    """Adds those that choose each class or function, which need not be importable."""
    for group in parts.keys() & set(map(override_key, overrides)):
        raise UsageError(f"{group} is both an argument of rlx.run and an override. Remove one.")
    return [*(item for part in parts.items() for item in _overrides_for(*part)), *overrides]


def _overrides_for(group: str, given: Any) -> list[str]:
    if group not in _OWN_OPTIONS:
        raise UsageError(f"rlx.run has no argument {group}.{suggest(group, _OWN_OPTIONS)}")
    is_instance = hasattr(given, "parameters") and not isinstance(given, type)
    if not callable(given) or is_instance:
        raise UsageError(
            f"{group}= takes a class or a function, since each seed needs its own, but got a "
            f"{type(given).__name__}. To choose an option by name, use an override."
        )
    option, key = _OWN_OPTIONS[group]
    return [f"{group}={option}", f"{group}.{key}='{_name_of(given)}'"]


def _name_of(given: Any) -> str:
    """Its own name, if that leads to it; otherwise one that it is given in the script."""
    module, name = getattr(given, "__module__", ""), getattr(given, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is given:
        return f"{module}:{name}"
    script, stem = vars(sys.modules[SCRIPT]), name if name.isidentifier() else "function"
    names = (f"_rlx_{stem}_{number}" for number in itertools.count(1))
    return f"{SCRIPT}:{next(name for name in names if script.setdefault(name, given) is given)}"


def own_folders(config_dir: str | PathLike[str] | None) -> tuple[str, ...]:
    """The folders that hold a user's own modules: the working one, and then the config's."""
    return str(Path.cwd()), *([str(Path(config_dir).resolve())] if config_dir else [])


def allow_imports(paths: tuple[str, ...]) -> None:
    sys.path.extend(path for path in paths if path not in sys.path)


def _install(import_paths: tuple[str, ...], pickled: bytes) -> ScriptCode:
    allow_imports(import_paths)
    objects, spec = cloudpickle.loads(pickled)
    vars(sys.modules[SCRIPT]).update(objects)
    if spec:
        import gymnasium

        gymnasium.registry.setdefault(spec.id, spec)
    return ScriptCode(import_paths, objects, spec)


def named_objects(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The module and the name of each."""
    for key, value in flatten(config).items():
        if key == "env.id" and value:
            yield value.rpartition(":")[::2]
        elif key.endswith("._target_") or key in ("env.wrappers", "env.factory"):
            for node in value if isinstance(value, list) else [value]:
                path = node["_target_"] if isinstance(node, dict) else node
                yield path.replace(":", ".").rpartition(".")[::2]
