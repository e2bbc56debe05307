"""Running an exported model, and holding it to the policy that it came from."""

from dataclasses import dataclass

import numpy as np
import onnxruntime

from rlx.export.model import MASK, inputs_for
from rlx.interfaces import QFunction
from rlx.spaces import Spaces

# Of the largest value. Float32 sums in another order differ by about a hundredth of this.
TOLERANCE = 1e-4
_ROWS_PER_PIECE = 256


class Exported:
    def __init__(self, model: bytes, spaces: Spaces) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.spaces = spaces
        self.masked = any(given.name == MASK for given in self.session.get_inputs())

    def __call__(self, rows: np.ndarray, mask: np.ndarray) -> list[np.ndarray]:
        """The Q-values and the actions' indices, for flat observations [B, D]."""
        inputs = inputs_for(self.spaces, rows) | ({MASK: mask} if self.masked else {})
        return self.session.run(["q_values", "action_index"], inputs)

    def signature(self) -> tuple[str, str]:
        """The inputs and the outputs, in words."""
        inputs, outputs = (
            ", ".join(f"{x.name} {x.type[7:-1]}[{', '.join(map(str, x.shape))}]" for x in side)
            for side in (self.session.get_inputs(), self.session.get_outputs())
        )
        return inputs, outputs


@dataclass(frozen=True)
class Agreement:
    observations: int
    difference: float  # the largest in a Q-value, as a share of the largest value
    wrong_actions: int  # that are illegal, or fall short of the best by more than the tolerance
    tied: float  # the share of observations with several best actions

    @property
    def holds(self) -> bool:
        return self.difference <= TOLERANCE and not self.wrong_actions


def compare(exported: Exported, value: QFunction, rows: np.ndarray, mask: np.ndarray) -> Agreement:
    mask = mask if exported.masked else np.ones_like(mask)
    pieces = [slice(at, at + _ROWS_PER_PIECE) for at in range(0, len(rows), _ROWS_PER_PIECE)]
    expected = np.concatenate([value.predict(rows[None, piece])[0] for piece in pieces])
    q, index = map(np.concatenate, zip(*(exported(rows[p], mask[p]) for p in pieces), strict=True))
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0.0) or 1.0
    with np.errstate(invalid="ignore"):  # an action that the data lacks is at minus infinity
        difference = np.where(q == expected, 0.0, np.abs(q - expected)).max() / scale
    best, taken = np.where(mask, expected, -np.inf).max(axis=1), (np.arange(len(rows)), index)
    right = mask[taken] & (expected[taken] >= best - TOLERANCE * scale)
    tied = (mask & (expected == best[:, None])).sum(axis=1) > 1
    return Agreement(len(rows), float(difference), int((~right).sum()), float(tied.mean()))
