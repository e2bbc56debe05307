"""Eligibility traces: a fading memory of the gradients, so that one error corrects many steps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Approximator, Part
from rlx.kernels import kernel, lean_kernel
from rlx.settings import NonNegative, Probability
from rlx.state import Stateful
from rlx.values.encodings import Encoded, StateValues
from rlx.values.linear import Linear, visit_factor

_ACCUMULATING, _REPLACING, _DUTCH = range(3)
_FADED_SHARE = 0.125  # of a list of traces, before they are dropped from it
_KINDS = {"accumulating": _ACCUMULATING, "replacing": _REPLACING, "dutch": _DUTCH}


@dataclass(slots=True)
class TraceStep:
    """One step of every seed, with one row each. The approximator has just done its `forward`."""

    action: np.ndarray  # [S, 1]
    q: np.ndarray  # [S, 1, A], from that forward pass
    q_gradient: np.ndarray  # [S, 1, A], the loss's: minus the TD error, at the action taken
    q_next: np.ndarray  # [S, 1, A], the values of the next state
    keep: np.ndarray  # [S, 1], the old trace's factor, besides gamma and lambda
    weight: np.ndarray  # [S, 1], the new gradient's factor
    ended: np.ndarray  # [S, 1], whether the trace is to be cleared afterwards


class Eligibility(Stateful, ABC):
    """The traces on one approximator's parameters."""

    @abstractmethod
    def learn(self, now: TraceStep, step: int, active: np.ndarray) -> None:
        """Fade the traces, add the gradient of the value taken, and move along them."""


class Traces(Part):
    """What the `traces` group builds. A sparse trace that fades below `cutoff` is dropped."""

    def __init__(
        self,
        kind: Literal["auto", "accumulating", "replacing", "dutch"],
        lam: Probability,
        cutoff: NonNegative = 0.0,
    ) -> None:
        self.kind, self.lam, self.cutoff = kind, lam, float(cutoff)

    def on(self, value: Approximator, gamma: float, n_actions: int) -> Eligibility:
        core, decay = value.inner if isinstance(value, Encoded) else value, float(gamma * self.lam)
        if not isinstance(core, Linear):
            features = "binary features" if self.kind == "replacing" else "its features"
            self._require_accumulating(
                f"a value that is linear in {features}, and a network is not"
            )
        elif not core.sparse_steps:
            self._require_accumulating("plain optimizer=sgd, without max_grad_norm")
        else:
            if not core.features.binary and self.kind == "replacing":
                raise UsageError(
                    "traces=replacing resets a trace to 1, which is defined only for binary "
                    "features, and these are not. Use traces=dutch or accumulating."
                )
            if core.counts_visits and self.kind == "dutch":
                raise UsageError(
                    "traces=dutch needs one step size for all weights. "
                    "Set optimizer.visit_power=0, or use traces=accumulating."
                )
            kind = _KINDS.get(self.kind, _REPLACING if core.features.binary else _ACCUMULATING)
            settings = (isinstance(value, StateValues), kind, decay, self.cutoff)
            return SparseTraces(core, n_actions, settings)
        return _DenseTraces(value, decay)

    def _require_accumulating(self, need: str) -> None:
        if self.kind not in ("auto", "accumulating"):
            raise UsageError(f"traces={self.kind} needs {need}. Use traces=accumulating.")


class NoTraces(Part):
    """Each error corrects only the value that it belongs to."""


class _DenseTraces(Eligibility):
    """Accumulating traces for any differentiable approximator, under its own optimizer."""

    stateful = ("trace",)

    def __init__(self, value: Approximator, decay: float) -> None:
        self.value, self.decay = value, decay
        self.trace = np.zeros_like(value.flat_gradient())

    def learn(self, now: TraceStep, step: int, active: np.ndarray) -> None:
        self.value.backward(at_actions(now.q, now.action, now.weight))
        gradient = self.value.flat_gradient()
        _accumulate(
            self.trace, gradient, now.q_gradient, now.action, self.decay, now.keep, now.ended
        )
        self.value.set_flat_gradient(gradient)
        self.value.descend(step, active)

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        network = self.value.inner if isinstance(self.value, Encoded) else self.value
        if (order := getattr(network, "torch_order", None)) is None:
            return super().load_state_dict(state)
        saved = state["trace"].reshape(-1, len(order))
        self.trace.reshape(len(saved), -1)[:, order] = saved


class SparseTraces(Eligibility):
    """A list of the weights whose trace is alive, so a step costs no more than they do."""

    stateful = ("count", "owner", "trace", "place", "q_before")

    def __init__(
        self, linear: Linear, n_actions: int, settings: tuple[bool, int, float, float]
    ) -> None:
        self.linear, shape = linear, linear.weights.shape
        self.count = np.zeros(shape[0], np.int64)
        self.owner, self.trace = np.zeros(shape, np.uint32), np.zeros(shape)  # the list
        self.place = np.zeros(shape, np.uint32)  # each weight's place in it, from 1; 0 for none
        self.q_before = np.zeros((shape[0], 1, n_actions))
        self.arguments = (self.count, self.owner, self.trace, self.place, self.q_before, *settings)

    def learn(self, now: TraceStep, step: int, active: np.ndarray) -> None:
        linear = self.linear
        follow_traces(
            linear.weights,
            linear.matrix.shape[2],
            linear.positions,
            linear.values,
            linear.visits,
            linear.visit_power,
            linear.step_size(step),
            now.action,
            now.q,
            now.q_gradient,
            now.q_next,
            now.keep,
            now.weight,
            now.ended,
            active,
            *self.arguments,
        )


@kernel
def at_actions(like: np.ndarray, action: np.ndarray, amount: np.ndarray) -> np.ndarray:
    """An array [S, B, A] that holds `amount` [S, B] at the actions taken, and zero elsewhere."""
    spread = np.zeros_like(like)
    for s in range(action.shape[0]):
        for b in range(action.shape[1]):
            spread[s, b, action[s, b]] = amount[s, b]
    return spread


@kernel
def _accumulate(
    trace: np.ndarray,
    gradient: np.ndarray,
    q_gradient: np.ndarray,
    action: np.ndarray,
    decay: float,
    keep: np.ndarray,
    ended: np.ndarray,
) -> None:
    """Turn the gradient of the value taken into the loss's gradient along the traces."""
    for s in range(len(trace)):
        fade, slope = decay * keep[s, 0], q_gradient[s, 0, action[s, 0]]
        for i in range(trace.shape[1]):
            eligibility = fade * trace[s, i] + gradient[s, i]
            gradient[s, i] = slope * eligibility
            # Tiny traces would become denormal, which slows some processors severalfold.
            trace[s, i] = 0.0 if ended[s, 0] | (abs(eligibility) < 1e-20) else eligibility


@kernel
def _fade(
    owner: np.ndarray, trace: np.ndarray, place: np.ndarray, s: int, n: int, by: float, floor: float
) -> int:
    """Scale a seed's `n` traces and drop those at or below `floor`. Returns how many remain."""
    faded = 0
    for j in range(n):
        trace[s, j] *= by
        faded += abs(trace[s, j]) <= floor
    # Unlike the loop above, this one cannot be vectorised, so it waits until it has enough to do.
    for j in range(n - 1 if _FADED_SHARE * n <= faded else -1, -1, -1):
        if abs(trace[s, j]) <= floor:
            n -= 1
            place[s, owner[s, n]], place[s, owner[s, j]] = j + 1, 0
            owner[s, j], trace[s, j] = owner[s, n], trace[s, n]
    return n


@lean_kernel
def follow_traces(
    weights: np.ndarray,
    outputs: int,
    positions: np.ndarray,
    values: np.ndarray,
    visits: np.ndarray,
    visit_power: float,
    step_size: float,
    action: np.ndarray,
    q: np.ndarray,
    q_gradient: np.ndarray,
    q_next: np.ndarray,
    keep: np.ndarray,
    weight: np.ndarray,
    ended: np.ndarray,
    active: np.ndarray,
    count: np.ndarray,
    owner: np.ndarray,
    trace: np.ndarray,
    place: np.ndarray,
    q_before: np.ndarray,
    one_output: bool,
    kind: int,
    decay: float,
    cutoff: float,
) -> None:
    """Sutton & Barto, chapter 12. A dutch trace holds the step size, which may then change."""
    floor = cutoff * step_size if kind == _DUTCH else cutoff
    for s in range(len(weights)):
        if not active[s]:
            continue
        a = action[s, 0]
        row, output = (0, a) if outputs > 1 else (0 if one_output else a, 0)
        n = _fade(owner, trace, place, s, count[s], decay * keep[s, 0], floor)

        error = -q_gradient[s, 0, a]
        gain, push = weight[s, 0], step_size * error
        if kind == _DUTCH:
            drift, overlap = q[s, 0, a] - q_before[s, 0, a], 0.0
            for k in range(positions.shape[2]):
                i, x = positions[s, row, k] * outputs + output, values[s, row, k]
                overlap += x * trace[s, place[s, i] - 1] if place[s, i] else 0.0
                weights[s, i] -= step_size * gain * drift * x
            gain, push = step_size * gain * (1.0 - overlap), error + drift
            for other in range(q_next.shape[2]):
                q_before[s, 0, other] = q_next[s, 0, other]

        for k in range(positions.shape[2]):
            i, x = positions[s, row, k] * outputs + output, values[s, row, k]
            if x == 0.0:
                continue
            if not place[s, i]:
                owner[s, n], trace[s, n], place[s, i] = i, 0.0, n + 1
                n += 1
            j = place[s, i] - 1
            trace[s, j] = gain * x + (0.0 if kind == _REPLACING else trace[s, j])

        for j in range(n if visit_power else 0):
            factor = visit_factor(visits[s, owner[s, j]], visit_power)
            weights[s, owner[s, j]] += push * trace[s, j] * factor
        for j in range(0 if visit_power else n):
            weights[s, owner[s, j]] += push * trace[s, j]

        for j in range(n if ended[s, 0] else 0):
            place[s, owner[s, j]] = 0
        count[s] = 0 if ended[s, 0] else n
