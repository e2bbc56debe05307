"""Keeping credentials out of what a run stores and sends."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

WITHHELD = "???"  # Hydra's mark for a value that has yet to be given

_NAME = re.compile(
    r"((api|access|private|secret)[_-]?key|token|secret|passw(or)?d|credentials?|authorization)$",
    re.IGNORECASE,
)
_URL_WITH_PASSWORD = re.compile(r"\w+://[^/\s:@]*:[^/\s@]+@\S*")
_MAPPING_WITH_PASSWORD = re.compile(r"passw(or)?d\s*:", re.IGNORECASE)
_SHORTEST = 8  # a shorter value could be a board game's token, or occur in other text by chance


class Credentials:
    """The values of settings and environment variables that are named like credentials."""

    def __init__(self, config: dict[str, Any]) -> None:
        named = [*_leaves(config), *os.environ.items()]
        found = {text for name, text in named if _NAME.search(name) and len(text) >= _SHORTEST}
        self.values = sorted(found, key=len, reverse=True)

    def without(self, node: Any, name: str = "") -> Any:
        """Settings in which each one that holds a credential is withheld."""
        if isinstance(node, dict):
            return {key: self.without(value, str(key)) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [self.without(item, name) for item in node]
        is_password = node and _NAME.search(name) and "passw" in name.lower()
        holds_one = self._holds(node) if isinstance(node, str) else str(node) in self.values
        return WITHHELD if is_password or holds_one else node

    def without_in_overrides(self, overrides: Iterable[str]) -> list[str]:
        pairs = (override.partition("=") for override in overrides)
        pairs = ((k, e, WITHHELD if _MAPPING_WITH_PASSWORD.search(v) else v) for k, e, v in pairs)
        return [
            key + equals + self.without(value, key.rpartition(".")[2])
            for key, equals, value in pairs
        ]

    def scrub(self, text: str) -> str:
        for value in self.values:
            text = text.replace(value, WITHHELD)
        return _URL_WITH_PASSWORD.sub(WITHHELD, text)

    def _holds(self, text: str) -> bool:
        return self.scrub(text) != text


def _leaves(node: Any, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _leaves(value, str(key))
    elif isinstance(node, list | tuple):
        for item in node:
            yield from _leaves(item, name)
    elif isinstance(node, str | int):
        yield name, str(node)
