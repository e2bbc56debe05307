"""rlx's finite problems by id, and building one from its `env.kwargs`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from rlx.envs.finite import grids, textbook
from rlx.envs.finite.blackjack import Blackjack
from rlx.envs.finite.inventory import Inventory
from rlx.envs.finite.problem import Mdp, Problem
from rlx.envs.finite.table_file import TableFile
from rlx.envs.finite.tic_tac_toe import TicTacToe
from rlx.errors import UsageError, suggest
from rlx.settings import converted

PROBLEMS: dict[str, type[Problem]] = {
    f"rlx/{problem.__name__}-v0": problem
    for problem in (
        grids.Grid,
        grids.Gridworld,
        grids.CornerGridworld,
        grids.WindyGridworld,
        grids.DynaMaze,
        textbook.Gambler,
        textbook.RandomWalk,
        textbook.MaximizationBias,
        textbook.Baird,
        textbook.BlindCliffwalk,
        textbook.BoyanChain,
        textbook.LspiChain,
        Blackjack,
        TicTacToe,
        Inventory,
        TableFile,
    )
}

_MOST_OUTCOMES, _BYTES_EACH = 10**7, 300  # while they are Python's tuples


def build_problem(id: str, kwargs: Mapping[str, Any]) -> Mdp:
    fields = {field.name: field for field in msgspec.structs.fields(PROBLEMS[id])}
    checked = {}
    for name, value in kwargs.items():
        if name not in fields:
            hint = suggest(name, fields) or f" It takes: {', '.join(fields) or 'none'}."
            raise UsageError(f"env.kwargs.{name} is not a setting of {id}.{hint}")
        checked[name] = converted(f"env.kwargs.{name}", value, fields[name].type)
    for name in (name for name, field in fields.items() if field.required and name not in checked):
        raise UsageError(f"{id} needs a {name}. Add env.kwargs.{name}=... to the command.")
    problem = PROBLEMS[id](**checked)
    outcomes, key = problem.outcome_count()
    if outcomes > _MOST_OUTCOMES:
        gigabytes = outcomes * _BYTES_EACH // 10**9
        raise UsageError(
            f"{id} would have {outcomes:,} outcomes, which take {gigabytes:,} GB to list. "
            f"The most is {_MOST_OUTCOMES:,}. Lower env.kwargs.{key}."
        )
    if not (path := checked.get("path")):
        return _build_once(problem)
    return replace(problem.build(), files=(Path(path).expanduser(),))  # it may have changed


@lru_cache(maxsize=4)
def _build_once(problem: Problem) -> Mdp:
    """Every group of seeds asks for the same problem."""
    return problem.build()
