"""`init_from`: starting a run's values from another run's policies. No code of that run is run."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rlx.data.support import SUPPORT, Supported
from rlx.errors import UsageError
from rlx.interfaces import QFunction
from rlx.overrides import flatten
from rlx.spaces import Spaces
from rlx.tracking.policy_file import load_policies
from rlx.tracking.summary import Summary
from rlx.values.reward_scale import REWARD_SCALE, Rescaled

# What the same weights mean depends on these, though their shapes may not.
_MEANINGS = ("features.", "head.", "value.actions", "value.scaling")


class WarmStart:
    """Each seed starts from the policy of its own number, counting round the source's seeds."""

    def __init__(self, config: dict[str, Any], seeds: Sequence[int]) -> None:
        self.config, self.directory = config, Path(str(config["init_from"])).expanduser()
        try:
            self.source = source = Summary.read(self.directory)
            self.chosen = [source.seeds[(s - source.seeds[0]) % len(source.seeds)] for s in seeds]
            self.spaces, self.policies = load_policies(self.directory, self.chosen)
        except UsageError as error:
            raise UsageError(f"init_from: {error}") from None

    def load_into(self, value: QFunction, spaces: Spaces, groups: set[str]) -> None:
        """`groups` are those that the value was built from."""
        if not spaces.is_like(self.spaces):
            raise self._misfit("its env has other observations or actions", "Use an env like it.")
        self._check_shapes(value)
        self._check_meanings(spaces, groups)
        for s, seed in enumerate(self.chosen):
            value.load_policy_arrays(s, self.policies[seed])
        for seed in np.array(self.chosen)[~value.finite()]:
            raise self._misfit(f"its seed {seed} diverged", "Choose other seeds, or another run.")

    def keep_reward_scale(self, value: QFunction) -> None:
        """The weights are in the source's units, which the agent's own value must keep to."""
        value = value.inner if isinstance(value, Supported) else value
        saved = [self.policies[seed].get(REWARD_SCALE, np.ones(1)).item() for seed in self.chosen]
        if isinstance(value, Rescaled) and value.adapts:
            value.scale[:], value.adapts = saved, False
        own = value.scale if isinstance(value, Rescaled) else 1.0
        if np.any(own != np.array(saved)):
            cause = f"its rewards were scaled by {saved[0]:g}"
            raise self._misfit(cause, "Use a replay agent with agent.reward_scale=auto.")

    def _check_shapes(self, value: QFunction) -> None:
        own = {name: array.shape for name, array in value.policy_arrays(0).items()}
        saved = {name: array.shape for name, array in self.policies[self.chosen[0]].items()}
        for name in sorted((own.keys() | saved.keys()) - {SUPPORT, REWARD_SCALE}):
            if own.get(name) != saved.get(name):
                there, here = saved.get(name, "absent"), own.get(name, "absent")
                remedy = f"Choose the value as that run did: {' '.join(self._its_overrides())}"
                raise self._misfit(f"{name} is {there} there and {here} here", remedy)

    def _check_meanings(self, spaces: Spaces, groups: set[str]) -> None:
        here, there = flatten(self.config), flatten(self.source.config)
        for key in sorted(here.keys() & there.keys()):
            matters = key.startswith(_MEANINGS) and key.partition(".")[0] in groups
            if matters and here[key] != there[key] and not self._are_tiles(key, here, there):
                raise self._misfit(f"{key} is {there[key]} there and {here[key]} here", "Match it.")
        bounds = [(field.low, field.high) for field in spaces.fields]
        if "features" in groups and bounds != [(f.low, f.high) for f in self.spaces.fields]:
            raise self._misfit("its features cover other bounds", "Use an env with the same ones.")

    @staticmethod
    def _are_tiles(key: str, *configs: dict[str, Any]) -> bool:
        """`features=auto` builds tiles or one-hot features, whichever has the weights' shape."""
        return any(str(config[key]).endswith(".auto_features") for config in configs) and all(
            str(config[key]).endswith((".auto_features", ".TileCoding", ".OneHot"))
            for config in configs
        )

    def _its_overrides(self) -> list[str]:
        shaping = ("agent=", "env=", "experiment=", "value", "features", "head")
        return [o for o in self.source.overrides if o.lstrip("+").startswith(shaping)] or ["rlx"]

    def _misfit(self, cause: str, remedy: str) -> UsageError:
        return UsageError(f"init_from={self.directory} does not fit this run: {cause}.\n{remedy}")
