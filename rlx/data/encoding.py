"""Turning a table's cells into rlx's numbers, for an env's spaces or for the table's own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlx.data.layout import TableLayout
from rlx.data.names import LEGAL, label_key, plain_name
from rlx.data.sheet import Sheet
from rlx.data.transitions import Transitions
from rlx.errors import UsageError, listed
from rlx.spaces import Field, Spaces

# Text with more distinct values than this is an identifier, and so many actions are a dial.
_MOST_LABELS = 1000
_WITHOUT_ENV = "set env=none to learn from the table alone"
_NUMBER_REMEDY = (
    "Write a plain number, leave the column out of data.obs, or, with env=none, list it in "
    "data.categorical."
)


def own_spaces(
    layout: TableLayout, categorical: Sequence[str], actions: Sequence[Any] | None
) -> Spaces:
    """One field for each observation column, under its header and bounded by its values."""
    now, fields = layout.now, []
    for name in layout.obs:
        header = now.headers[name]
        sides = (now, name), (layout.following, layout.prefix + name)
        if name in map(plain_name, categorical):
            labels = _distinct(sides)
        elif now.is_text(name):
            labels = _distinct(sides)
            _refuse_many(
                now, name, labels, "Leave it out of data.obs, or add it to data.categorical"
            )
        else:
            values = np.array(
                [s.numbers(column, _NUMBER_REMEDY) for s, column in sides], np.float32
            )
            fields.append(Field.between(values.min(), values.max(), path=(header,)))
            continue
        fields.append(Field((header,), (), (0,), (len(labels) - 1,), True, labels))
    if actions is None:
        actions = _distinct([(now, layout.action)])
        _refuse_many(now, layout.action, actions, "Actions must be discrete: round or bin them")
    return Spaces(tuple(fields), tuple(actions))


def encode(layout: TableLayout, spaces: Spaces, actions: Sequence[Any] | None) -> Transitions:
    """`actions` holds the table's label for each of the spaces' actions."""
    now, following = layout.now, layout.following
    if len(layout.obs) != spaces.n_columns:
        raise UsageError(
            f"{now.path} has {len(layout.obs)} observation columns ({listed(layout.obs)}), but the "
            f"env has {spaces.n_columns}.\nList the env's in order in data.obs, or {_WITHOUT_ENV}."
        )
    if actions is not None and len(actions) != spaces.n_actions:
        raise UsageError(
            f"data.actions has {len(actions)} labels, but the env has {spaces.n_actions} actions. "
            f"Give one for each, or {_WITHOUT_ENV}."
        )
    actions = spaces.actions if actions is None else actions
    remedy = (
        f"List a label for each action, in the env's order, in data.actions, or {_WITHOUT_ENV}."
    )
    action = _indices(now, layout.action, actions, remedy)

    obs = _observations(now, layout.obs, spaces)
    next_obs = _observations(following, [layout.prefix + name for name in layout.obs], spaces)
    next_mask = np.ones((len(now), len(actions)), bool)
    for a, label in enumerate(actions):
        if (name := f"{layout.prefix}{LEGAL}{plain_name(label)}") in following:
            next_mask[:, a] = following.flags(name)

    last = layout.terminated | layout.cut
    last[-1] = True
    ended = last | (next_obs != np.roll(obs, -1, axis=0)).any(axis=1)
    last = (
        ended if layout.episode is None else last | (layout.episode != np.roll(layout.episode, -1))
    )
    reward, episode = now.numbers(layout.reward), np.cumsum(last) - last
    return Transitions(
        obs, action, reward, next_obs, next_mask, layout.terminated, ended | last, episode
    )


def _observations(sheet: Sheet, names: Sequence[str], spaces: Spaces) -> np.ndarray:
    obs = np.empty((len(sheet), len(names)), np.float32)
    labels = [field.labels for field in spaces.column_fields]
    for d, name in enumerate(names):
        if labels[d]:
            obs[:, d] = _indices(sheet, name, labels[d], "Correct it.")
            continue
        values = sheet.numbers(name, _NUMBER_REMEDY)
        low, high = np.float32(spaces.low[d]), np.float32(spaces.high[d])
        outside = (values.astype(np.float32) < low) | (values.astype(np.float32) > high)
        if spaces.categories[d]:
            outside, values = outside | (values % 1 != 0), values - spaces.low[d]
        problem = f"does not fit entry {d} of the env's observation, from {low:g} to {high:g}"
        sheet.refuse(outside, name, problem, f"Check the order of data.obs, or {_WITHOUT_ENV}.")
        obs[:, d] = values
    return obs


def _indices(sheet: Sheet, name: str, known: Sequence[Any], remedy: str) -> np.ndarray:
    codes, labels = sheet.labels(name)
    index = {label_key(label): i for i, label in enumerate(known)}
    indices = np.array([index.get(label_key(label), -1) for label in labels], np.int64)[codes]
    sheet.refuse(indices < 0, name, f"is not one of {listed(known)}", remedy)
    return indices


def _distinct(columns: Sequence[tuple[Sheet, str]]) -> tuple[Any, ...]:
    """Spellings that differ only in case or spacing are one label, under the first of them."""
    labels: dict[str, Any] = {}
    for sheet, name in columns:
        for label in sheet.labels(name)[1]:
            labels.setdefault(label_key(label), label)
    words = [labels[key] for key in sorted(labels) if isinstance(labels[key], str)]
    return (*sorted(label for label in labels.values() if not isinstance(label, str)), *words)


def _refuse_many(sheet: Sheet, name: str, labels: Sequence[Any], remedy: str) -> None:
    if len(labels) > _MOST_LABELS:
        raise UsageError(
            f"{sheet.path}: column {sheet.headers[name]} has {len(labels):,} different values, too "
            f"many to be labels.\n{remedy}."
        )
