"""A set of features of its own for each action."""

from collections.abc import Sequence

import numpy as np

from rlx.values.features.base import Entries, Features


class PerAction(Features):
    """The sets lie end to end. The last column of an observation says which one is active."""

    def __init__(self, sets: Sequence[Features]) -> None:
        self.sets, self.binary, self.ignored = sets, sets[0].binary, sets[0].ignored
        self.starts = np.cumsum([0, *(features.size for features in sets)])
        self.size = int(self.starts[-1])
        self.squared_norm = float(np.mean([features.squared_norm for features in sets]))

    def entries(self, obs: np.ndarray) -> Entries:
        rows = obs.reshape(1, -1, obs.shape[2])
        for action, features in enumerate(self.sets):
            which = rows[0, :, -1] == action
            own_positions, own_values = features(np.ascontiguousarray(rows[:, which, :-1]))
            if action == 0:
                positions = np.empty((len(which), own_positions.shape[2]), np.int64)
                values = np.empty(positions.shape)
            positions[which], values[which] = own_positions[0] + self.starts[action], own_values[0]
        return positions.reshape(*obs.shape[:2], -1), values.reshape(*obs.shape[:2], -1)

    def unit_weights(self) -> np.ndarray:
        return np.concatenate([features.unit_weights() for features in self.sets])
