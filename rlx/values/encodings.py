"""Ways to get action values from an approximator that has a single output."""

import copy
import pkgutil
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np

from rlx.errors import UsageError
from rlx.interfaces import Approximator, Arrays
from rlx.spaces import Field, Spaces
from rlx.streams import stream_seed
from rlx.values.features.base import ACTION_PATH

Actions = Literal["outputs", "features", "joint", "networks", "afterstates", "none"]


class Encoded(Approximator):
    """Leaves the parameters to `inner`; a subclass maps observations in and values out."""

    stateful = ("inner",)

    def __init__(self, spaces: Spaces, fields: tuple[Field, ...]) -> None:
        self.n_actions, self.inner_spaces = spaces.n_actions, Spaces(fields, (0,))

    def around(self, inner: Approximator) -> Self:
        """Take in an approximator that was built for `inner_spaces`."""
        self.inner, self.weights, self.ignored = inner, inner.weights, inner.ignored
        self.group_size, self.counts_visits = inner.group_size, inner.counts_visits
        return self

    @abstractmethod
    def encode(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """The inner observations, and the part [S, B, A] of the values that is not learned."""

    def outward(self, outputs: np.ndarray) -> np.ndarray:
        """Inner outputs as action values. By default, each action has a row of its own."""
        return outputs.reshape(len(outputs), -1, self.n_actions)

    def inward(self, per_action: np.ndarray) -> np.ndarray:
        """The transpose of `outward`."""
        return per_action.reshape(len(per_action), -1, 1)

    def inner_seeds(self, flags: np.ndarray) -> np.ndarray:
        return flags

    def predict(self, obs: np.ndarray) -> np.ndarray:
        rows, known = self.encode(obs)
        return self.outward(self.inner.predict(rows)) + known

    def forward(self, obs: np.ndarray) -> np.ndarray:
        rows, known = self.encode(obs)
        outputs = self.inner.forward(rows)
        self._precision = outputs.dtype
        return self.outward(outputs) + known

    def backward(self, q_gradient: np.ndarray) -> None:
        self.inner.backward(self.inward(q_gradient).astype(self._precision, copy=False))

    def observe(self, obs: np.ndarray, active: np.ndarray) -> None:
        if self.weights is None:
            self.inner.observe(self.encode(obs)[0], self.inner_seeds(active))

    def count_visits(self, visited: np.ndarray) -> None:
        self.inner.count_visits(self.inward(visited))

    def feature_matrix(self, obs: np.ndarray, shares: np.ndarray) -> Any:
        from scipy.sparse import csr_array

        rows = self.encode(np.ascontiguousarray(obs[None], np.float32))[0][0]
        row_shares = self.inward(shares[None])[0]
        used = np.flatnonzero(row_shares)
        places = used // (len(rows) // len(obs)), np.arange(len(used))
        adding = csr_array((np.ones(len(used)), places), shape=(len(obs), len(used)))
        return adding @ self.inner.feature_matrix(rows[used], row_shares[used])

    def flat_gradient(self) -> np.ndarray:
        return self.inner.flat_gradient()

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        self.inner.set_flat_gradient(gradient)

    def descend(self, step: int, active: np.ndarray) -> None:
        self.inner.descend(step, self.inner_seeds(active))

    def frozen_copy(self) -> Self:
        frozen = copy.copy(self)
        frozen.inner = self.inner.frozen_copy()
        frozen.weights = frozen.inner.weights
        return frozen

    def follow(self, source: Approximator, share: float) -> None:
        assert isinstance(source, Encoded)
        self.inner.follow(source.inner, share)

    def finite(self) -> np.ndarray:
        return self.inner.finite()

    def policy_arrays(self, s: int) -> Arrays:
        return self.inner.policy_arrays(s)

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        self.inner.load_policy_arrays(s, arrays)


class StateValues(Encoded):
    """V(s), given as the value of every action."""

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces, spaces.fields)

    def encode(self, obs: np.ndarray) -> tuple[np.ndarray, float]:
        return obs, 0.0

    def outward(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.repeat(self.n_actions, axis=2)

    def inward(self, per_action: np.ndarray) -> np.ndarray:
        return per_action.sum(axis=2, keepdims=True)


class ActionInput(Encoded):
    """The action is appended to the observation.

    As a category, it is the action's index. Otherwise it is the action's own numbers, so that what
    is learned about one action carries over to those near it.
    """

    def __init__(self, spaces: Spaces, as_category: bool) -> None:
        if as_category:
            self.codes = np.arange(spaces.n_actions)[:, None]
            field = Field.between(0, spaces.n_actions - 1, discrete=True, path=ACTION_PATH)
        else:
            self.codes = np.array(spaces.actions).reshape(spaces.n_actions, -1)
            field = Field.between(self.codes.min(axis=0), self.codes.max(axis=0), path=ACTION_PATH)
        super().__init__(spaces, (*spaces.fields, field))

    def encode(self, obs: np.ndarray) -> tuple[np.ndarray, float]:
        n_seeds, n_rows, n_columns = obs.shape
        width = n_columns + self.codes.shape[1]
        rows = np.empty((n_seeds, n_rows, self.n_actions, width), np.float32)
        rows[..., :n_columns], rows[..., n_columns:] = obs[:, :, None], self.codes
        return rows.reshape(n_seeds, -1, width), 0.0


class AfterstateValues(Encoded):
    """Q(s, a) = the move's known reward + V(afterstate) (Sutton & Barto, section 6.8)."""

    def __init__(self, spaces: Spaces) -> None:
        if spaces.afterstates is None:
            raise UsageError(
                "value.actions=afterstates needs an env that declares its afterstates, such as "
                "env=tic_tac_toe. Use value.actions=outputs."
            )
        super().__init__(spaces, spaces.afterstates.fields)
        self.name, self.options = spaces.afterstates.function, spaces.afterstates.options
        try:
            self.function = pkgutil.resolve_name(self.name)
        except (ImportError, AttributeError, ValueError) as error:
            raise UsageError(
                f"env: the afterstate function {self.name} cannot be imported: {error}. "
                "Name one in a module that is installed or in the working directory."
            ) from None

    def encode(self, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        after, reward = self.function(obs, **self.options)
        spaces, shape = self.inner_spaces, (*obs.shape[:2], self.n_actions)
        if np.shape(after) != (*shape, spaces.n_columns) or np.shape(reward) != shape:
            raise UsageError(
                f"env: {self.name} gave shapes {np.shape(after)} and {np.shape(reward)}. "
                f"Make them {(*shape, spaces.n_columns)} and {shape}."
            )
        rows = np.ascontiguousarray(after, np.float32).reshape(len(obs), -1, spaces.n_columns)
        if not spaces.holds(rows):
            raise UsageError(
                f"env: {self.name} gave an afterstate outside its declared fields. "
                "Keep each one finite and in range, for illegal actions too."
            )
        return rows, reward


class SeparateNetworks(Encoded):
    """One network for each action. `inner` holds them all, as if each were a seed."""

    def __init__(self, spaces: Spaces) -> None:
        super().__init__(spaces, spaces.fields)

    def network_seeds(self, seeds: Sequence[int]) -> list[int]:
        return [stream_seed(seed, f"action/{a}") for seed in seeds for a in range(self.n_actions)]

    def around(self, inner: Approximator) -> Self:
        super().around(inner)
        self.group_size = max(1, inner.group_size // self.n_actions)
        return self

    def encode(self, obs: np.ndarray) -> tuple[np.ndarray, float]:
        return obs.repeat(self.n_actions, axis=0), 0.0

    def outward(self, outputs: np.ndarray) -> np.ndarray:
        return outputs.reshape(-1, self.n_actions, outputs.shape[1]).transpose(0, 2, 1).copy()

    def inward(self, per_action: np.ndarray) -> np.ndarray:
        return per_action.transpose(0, 2, 1).copy().reshape(-1, per_action.shape[1], 1)

    def inner_seeds(self, flags: np.ndarray) -> np.ndarray:
        return flags.repeat(self.n_actions)

    def flat_gradient(self) -> np.ndarray:
        gradient = self.inner.flat_gradient()
        return gradient.reshape(len(gradient) // self.n_actions, -1)

    def set_flat_gradient(self, gradient: np.ndarray) -> None:
        self.inner.set_flat_gradient(gradient.reshape(len(gradient) * self.n_actions, -1))

    def finite(self) -> np.ndarray:
        return np.asarray(self.inner.finite().reshape(-1, self.n_actions).all(axis=1))

    def policy_arrays(self, s: int) -> Arrays:
        return {
            f"action.{a}.{name}": array
            for a in range(self.n_actions)
            for name, array in self.inner.policy_arrays(s * self.n_actions + a).items()
        }

    def load_policy_arrays(self, s: int, arrays: Arrays) -> None:
        for a in range(self.n_actions):
            own = {name.removeprefix(f"action.{a}."): array for name, array in arrays.items()}
            self.inner.load_policy_arrays(s * self.n_actions + a, own)


def encoding(name: Actions, spaces: Spaces) -> Encoded | None:
    """None when the approximator itself has an output for each action."""
    if name in ("features", "joint"):
        return ActionInput(spaces, as_category=name == "features")
    if name == "afterstates":
        return AfterstateValues(spaces)
    if name == "networks":
        return SeparateNetworks(spaces)
    return StateValues(spaces) if name == "none" else None
