"""Terms of a series in the observation, scaled to its bounds: polynomial and Fourier bases."""

import math
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from rlx.kernels import kernel
from rlx.settings import Count, Natural
from rlx.spaces import Spaces
from rlx.values.features.base import MAX_DENSE_FEATURES, Bounds, Box, DenseFeatures, check_size


class Polynomial(DenseFeatures):
    """Every product of at most `degree` columns, each scaled to [-1, 1]."""

    def __init__(
        self, spaces: Spaces, degree: Natural = 3, low: Bounds = None, high: Bounds = None
    ) -> None:
        self.box, columns = Box(spaces, low, high), range(spaces.n_columns)
        check_size(math.comb(len(columns) + degree, degree), MAX_DENSE_FEATURES)
        terms = [t for n in range(degree + 1) for t in combinations_with_replacement(columns, n)]
        number = {term: i for i, term in enumerate(terms)}
        # Each term is an earlier one times a column.
        self.recipes = np.array([(0, 0), *((number[t[:-1]], t[-1]) for t in terms[1:])])
        self.measure(self.box)

    def vectors(self, obs: np.ndarray) -> np.ndarray:
        return _monomials(obs, self.box.low, self.box.span, self.recipes)


class Fourier(DenseFeatures):
    """cos(pi c . x) for x in the unit cube (Konidaris, Osentoski & Thomas 2011).

    Each entry of c runs from 0 to `order`, and at most `coupling` of them are not zero.
    """

    def __init__(
        self,
        spaces: Spaces,
        order: Natural = 3,
        coupling: Count | None = None,
        low: Bounds = None,
        high: Bounds = None,
    ) -> None:
        self.box, columns = Box(spaces, low, high), spaces.n_columns
        coupled = range(min(coupling or columns, columns if order else 0) + 1)
        check_size(sum(math.comb(columns, n) * order**n for n in coupled), MAX_DENSE_FEATURES)
        terms = []
        for n in coupled:
            for chosen in combinations(range(columns), n):
                for entries in product(range(1, order + 1), repeat=n):
                    terms.append(np.zeros(columns))
                    terms[-1][list(chosen)] = entries
        self.frequencies = math.pi * np.array(terms)
        self.measure(self.box)

    def vectors(self, obs: np.ndarray) -> np.ndarray:
        return _cosines(obs, self.box.low, self.box.span, self.frequencies)


@kernel
def _scale(row: np.ndarray, low: np.ndarray, span: np.ndarray, out: np.ndarray) -> None:
    """Into [0, 1]. Values outside the bounds count as on them."""
    for d in range(len(out)):
        out[d] = min(max((row[d] - low[d]) / span[d], 0.0), 1.0)


@kernel
def _monomials(
    obs: np.ndarray, low: np.ndarray, span: np.ndarray, recipes: np.ndarray
) -> np.ndarray:
    terms, x = np.ones((obs.shape[0], obs.shape[1], len(recipes))), np.empty(len(low))
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            _scale(obs[s, b], low, span, x)
            for i in range(1, len(recipes)):
                terms[s, b, i] = terms[s, b, recipes[i, 0]] * (2.0 * x[recipes[i, 1]] - 1.0)
    return terms


@kernel
def _cosines(
    obs: np.ndarray, low: np.ndarray, span: np.ndarray, frequencies: np.ndarray
) -> np.ndarray:
    terms, x = np.empty((obs.shape[0], obs.shape[1], len(frequencies))), np.empty(len(low))
    for s in range(obs.shape[0]):
        for b in range(obs.shape[1]):
            _scale(obs[s, b], low, span, x)
            for i in range(len(frequencies)):
                phase = 0.0
                for d in range(len(x)):
                    phase += frequencies[i, d] * x[d]
                terms[s, b, i] = math.cos(phase)
    return terms
