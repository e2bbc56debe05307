"""Ranges for constructor arguments, and checking a config value against such an annotation."""

import sys
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rlx.errors import UsageError

Count = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]
Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Positive = Annotated[float, Meta(gt=0, le=sys.float_info.max)]
NonNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Fraction = Annotated[float, Meta(gt=0, le=1)]


def converted(key: str, value: Any, annotation: Any) -> Any:
    """The setting `key` as its annotation's type. Not strict, since YAML reads 1e-3 as text."""
    try:
        return msgspec.convert(value, annotation, strict=False)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).replace("`", "").partition(" - at $")
    schema = msgspec.json.schema(annotation)
    words, is_unknown_word = ", ".join(_words(schema)), problem.startswith("Invalid enum value")
    if "enum" in schema or (is_unknown_word and where):
        problem = f"Choose from: {words}"
    elif is_unknown_word:
        types = [option["type"] for option in schema.get("anyOf", ()) if "type" in option]
        problem = f"Expected {' | '.join(types)}, or one of: {words}"
    problem = problem.replace("object", "schedule" if "Schedule" in str(annotation) else "mapping")
    raise UsageError(f"{key}{where or f'={value}'} is not valid. {problem}.")


def _words(schema: Any) -> list[str]:
    """Those of every `Literal` in a JSON schema."""
    if isinstance(schema, dict):
        return schema.get("enum") or _words(list(schema.values()))
    return [word for part in schema for word in _words(part)] if isinstance(schema, list) else []
