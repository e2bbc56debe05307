"""The user's own code that a config names: its hashes, and how it reaches other processes."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cloudpickle

from rlx.tracking.provenance import digest
from rlx.tracking.summary import flatten

_SCRIPT = "__main__"


def source_hashes(config: dict[str, Any]) -> dict[str, str]:
    """Hashes of the modules that the config names, other than those of rlx and of libraries."""
    names = sorted({module for module, _ in _named_objects(config)})
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in names}
    return {
        name: digest([Path(file)])
        for name, file in files.items()
        if file and not name.startswith("rlx.") and "site-packages" not in Path(file).parts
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
        script = vars(sys.modules[_SCRIPT])
        names = {name for module, name in _named_objects(config) if module == _SCRIPT}
        registry = getattr(sys.modules.get("gymnasium"), "registry", {})
        spec = registry.get(config["env"].get("id"))
        if spec and str(spec.entry_point).startswith(f"{_SCRIPT}:"):
            spec = replace(spec, entry_point=script[spec.entry_point.partition(":")[2]])
        return cls(import_paths, {name: script[name] for name in names & set(script)}, spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return _install, (self.import_paths, cloudpickle.dumps((self.objects, self.env_spec)))


def allow_imports(paths: tuple[str, ...]) -> None:
    sys.path.extend(path for path in paths if path not in sys.path)


def _install(import_paths: tuple[str, ...], pickled: bytes) -> ScriptCode:
    allow_imports(import_paths)
    objects, spec = cloudpickle.loads(pickled)
    vars(sys.modules[_SCRIPT]).update(objects)
    if spec:
        import gymnasium

        gymnasium.registry.setdefault(spec.id, spec)
    return ScriptCode(import_paths, objects, spec)


def _named_objects(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The module and the name of each."""
    for key, value in flatten(config).items():
        if key == "env.id":
            yield value.rpartition(":")[::2]
        elif key.endswith("._target_") or key == "env.wrappers":
            for node in value if isinstance(value, list) else [value]:
                path = node["_target_"] if isinstance(node, dict) else node
                yield path.replace(":", ".").rpartition(".")[::2]
