"""Values that are each fitted to one seed's batch, joined along the seed axis."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rlx.interfaces import Arrays, QFunction

# A fit gains nothing from company, but the envs that collect and evaluate do.
_SEEDS_PER_GROUP = 4
_ROWS_PER_PIECE = 2**14


class PerSeed(QFunction):
    def __init__(self, members: Sequence[QFunction]) -> None:
        self.members, self.group_size = members, min(members[0].group_size, _SEEDS_PER_GROUP)

    def predict(self, obs: np.ndarray) -> np.ndarray:
        return np.concatenate([m.predict(obs[s : s + 1]) for s, m in enumerate(self.members)])

    def finite(self) -> np.ndarray:
        return np.concatenate([member.finite() for member in self.members])

    def policy_arrays(self, s: int) -> Arrays:
        return self.members[s].policy_arrays(0)

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.members[s].load_policy_arrays(0, arrays)

    def state_dict(self) -> dict[str, Any]:
        return {str(s): member.state_dict() for s, member in enumerate(self.members)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        for s, member in enumerate(self.members):
            member.load_state_dict(state[str(s)])


def per_seed(members: Sequence[QFunction]) -> QFunction:
    return members[0] if len(members) == 1 else PerSeed(members)


def predict_rows(value: QFunction, obs: np.ndarray, n_seeds: int = 1) -> np.ndarray:
    """Each seed's values [S, N, A] for any number of rows [N, D], in bounded working memory."""
    pieces = np.split(obs[None], range(_ROWS_PER_PIECE, len(obs), _ROWS_PER_PIECE), axis=1)
    values = [value.predict(piece.repeat(n_seeds, axis=0)) for piece in pieces]
    return np.concatenate(values, axis=1, dtype=np.float64)
