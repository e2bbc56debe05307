"""Finding the transitions in a table of either layout: a row per transition, or a row per step."""

from dataclasses import dataclass

import numpy as np

from rlx.data.names import LEGAL, NEXT, ColumnNames, plain_name
from rlx.data.sheet import Sheet
from rlx.errors import UsageError, listed

_OTHER_NAMES = {"terminated": ("terminal", "is_terminal"), "episode": ("episode_id",)}


@dataclass(frozen=True)
class TableLayout:
    """Row i of `now` and row i of `following` make transition i."""

    now: Sheet
    following: Sheet
    prefix: str  # of the columns in `following` that describe the next state
    obs: tuple[str, ...]
    action: str
    reward: str
    terminated: np.ndarray
    cut: np.ndarray  # where the file says that an episode ends without being terminal
    episode: np.ndarray | None
    unused: tuple[str, ...]
    unused_rows: int = 0


def find_layout(sheet: Sheet, names: ColumnNames) -> TableLayout:
    action = sheet.require(names.action, "data.action")
    reward = sheet.require(names.reward, "data.reward")
    roles = {
        role: _optional(sheet, role, getattr(names, role))
        for role in ("terminated", "truncated", "episode", "step")
    }
    if "done" in sheet and names.terminated == "auto" and not roles["terminated"]:
        raise UsageError(
            f"{sheet.path} has a column done, which may include time limits.\nSet "
            "data.terminated=done if nothing can follow those rows, or data.terminated=null if "
            "they were only cut short."
        )
    free = [
        name
        for name in sheet.headers
        if name not in (action, reward, *roles.values())
        and not name.removeprefix(NEXT).startswith(LEGAL)
    ]
    obs, prefix = _observation_columns(sheet, names, free, roles["episode"])
    unused = tuple(name for name in free if name.removeprefix(prefix) not in obs)

    sheet, episode, continues = _in_order(sheet, roles["episode"], roles["step"])
    # The last row of a step log may only show the state that was reached.
    acted = sheet.filled(action) | continues if not prefix else np.ones(len(sheet), bool)
    terminated, cut = (_flags(sheet, roles[role], acted) for role in ("terminated", "truncated"))
    if names.last_is_terminal:
        if episode is None:
            raise UsageError("data.last_is_terminal needs an episode column. Set data.episode.")
        terminated |= (np.diff(episode, append=-1) != 0) & ~cut
    if prefix:
        following = sheet.with_blanks_filled({prefix + name: name for name in obs}, terminated)
        ends = terminated, cut
        return TableLayout(sheet, following, prefix, obs, action, reward, *ends, episode, unused)

    terminated |= continues & np.roll(terminated & ~acted, -1)
    leads_on = continues & ~(cut & np.roll(acted, -1))
    rows = np.flatnonzero(acted & (terminated | leads_on))
    if not len(rows):
        raise UsageError(
            f"{sheet.path} has no episode of two rows or more, so no step has a successor. "
            "Check data.episode."
        )
    now, following = sheet.rows(rows), sheet.rows(rows + (leads_on & ~terminated)[rows])
    assert episode is not None
    ends, left_out = (terminated[rows], cut[rows]), (unused, int(acted.sum()) - len(rows))
    return TableLayout(now, following, prefix, obs, action, reward, *ends, episode[rows], *left_out)


def _optional(sheet: Sheet, role: str, header: str | None) -> str | None:
    if header == "auto":
        return next((name for name in (role, *_OTHER_NAMES.get(role, ())) if name in sheet), None)
    return None if header is None else sheet.require(header, f"data.{role}")


def _observation_columns(
    sheet: Sheet, names: ColumnNames, free: list[str], episode: str | None
) -> tuple[tuple[str, ...], str]:
    """The columns, and `next_` if each has a twin with that prefix."""
    twins = [name.removeprefix(NEXT) for name in free if name.startswith(NEXT)]
    if names.obs is not None:
        obs = [sheet.require(header, "data.obs") for header in names.obs]
    else:
        for name in sorted(set(twins) - set(sheet.headers)):
            raise UsageError(
                f"{sheet.path} has a column {NEXT}{name} but no column {name}. "
                "Add it, or list the observation's columns in data.obs."
            )
        obs = [name for name in free if not name.startswith(NEXT) and name != "done"]
        obs = [name for name in obs if name in twins or sheet.filled(name).any()]
    if not obs:
        raise UsageError(f"{sheet.path} has no observation columns. List them in data.obs.")
    for header in names.categorical:
        if plain_name(header) not in obs:
            raise UsageError(f"data.categorical names {header}. Choose from: {listed(obs)}.")

    lone = [name for name in obs if name not in twins]
    if 0 < len(lone) < len(obs):
        paired = ",".join(name for name in obs if name in twins)
        raise UsageError(
            f"{sheet.path} has a column {lone[0]} but no column {NEXT}{lone[0]}.\nAdd it if it is "
            f"part of the observation. If it is not, set 'data.obs=[{paired}]'."
        )
    if lone and not episode:
        raise UsageError(
            f"{sheet.path} has no column {NEXT}{lone[0]}, so it does not say where a step leads.\n"
            f"Add a {NEXT} column for each observation column, or give one row per step and name "
            "the episode's column in data.episode."
        )
    return tuple(obs), "" if lone else NEXT


def _in_order(
    sheet: Sheet, episode_name: str | None, step_name: str | None
) -> tuple[Sheet, np.ndarray | None, np.ndarray]:
    """The rows by episode and step, their episodes, and whether each one's next step follows it."""
    if episode_name is None:
        return sheet, None, np.zeros(len(sheet), bool)
    episode = sheet.labels(episode_name)[0]
    step = sheet.times(step_name) if step_name else np.arange(len(sheet))
    order = np.lexsort((step, episode))
    sheet, episode, stride = sheet.rows(order), episode[order], np.diff(step[order])
    continues = np.diff(episode) == 0
    if step_name and continues.any():
        repeated = np.insert(continues & (stride == 0), 0, False)
        remedy = "Remove the duplicate, or check data.episode and data.step."
        sheet.refuse(repeated, step_name, "comes twice in its episode", remedy)
        # In a counter, unlike a column of times, a longer stride is a missing row.
        if step.min() in (0, 1) and np.median(stride[continues]) == 1:
            continues &= stride == 1
    return sheet, episode, np.append(continues, False)


def _flags(sheet: Sheet, name: str | None, acted: np.ndarray) -> np.ndarray:
    flags = np.zeros(len(sheet), bool)
    if name:
        rows = np.flatnonzero(acted | sheet.filled(name))
        flags[rows] = sheet.rows(rows).flags(name)
    return flags
