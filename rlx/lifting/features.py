"""A user's feature map."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlx.lifting.member import Member, facts_of, is_torch_module
from rlx.spaces import Spaces
from rlx.streams import generator
from rlx.values.features.base import MAX_DENSE_FEATURES, DenseFeatures, check_size

_SAMPLE_SIZE = 256


class OwnFeatures(DenseFeatures):
    """Vectors [B, n] for observations [B, D]. All seeds share the map, and so its `rng`."""

    def __init__(
        self, spaces: Spaces, part: Callable[..., Any], variant: int = 0, **settings: Any
    ) -> None:
        self.member = member = Member("features", part, variant, facts_of(spaces), settings)
        del member.facts["rng"]  # a map that drew at each call would not be fixed
        if is_torch_module(member.instance):
            member.instance.eval()  # type: ignore[attr-defined]
        self.call, self.size = member.call("obs"), -1
        rows = spaces.sample(generator(0, "features"), _SAMPLE_SIZE)[None]
        self.sample = self.vectors(rows)[0]
        if not np.array_equal(self.sample, self.vectors(rows)[0]):
            remedy = "Weights need a fixed map: draw from rng in __init__, and keep no statistics."
            raise member.fault("other features for the same observations", remedy)
        self.size, self.binary = self.sample.shape[1], bool(np.isin(self.sample, (0, 1)).all())
        check_size(self.size, MAX_DENSE_FEATURES)
        self.squared_norm = float((self.sample**2).sum(axis=1).mean()) or 1.0

    def vectors(self, obs: np.ndarray) -> np.ndarray:
        shape = obs.shape[1], self.size
        answers = [self.member.numbers(self.call(obs=rows), shape) for rows in obs]
        vectors = np.array(answers, np.float64)
        if not np.isfinite(vectors).all():
            where = obs[~np.isfinite(vectors).all(axis=2)][0]
            raise self.member.fault(f"NaN or infinity for {where}", "Make every feature finite.")
        return vectors

    def unit_weights(self) -> np.ndarray:
        return np.linalg.lstsq(self.sample, np.ones(len(self.sample)))[0]
