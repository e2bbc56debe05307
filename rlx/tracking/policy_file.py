"""`policy.safetensors`: every seed's latest policy, with the spaces that it acts in."""

from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from rlx.errors import UsageError
from rlx.interfaces import Arrays
from rlx.spaces import Spaces
from rlx.tracking.files import replace_file

POLICY_FILE = "policy.safetensors"


def save_policies(directory: Path, spaces: Spaces, policies: dict[int, Arrays]) -> None:
    tensors = {
        f"{seed}/{name}": np.asarray(array, order="C")
        for seed, arrays in policies.items()
        for name, array in arrays.items()
    }
    tensors["spaces"] = np.frombuffer(msgspec.json.encode(spaces), np.uint8)
    replace_file(directory / POLICY_FILE, safetensors.numpy.save(tensors))


def load_policies(directory: Path, seeds: list[int]) -> tuple[Spaces, dict[int, Arrays]]:
    path = directory / POLICY_FILE
    if not path.is_file():
        raise UsageError(f"{directory} has no policy: the run has yet to reach a checkpoint.")
    policies: dict[int, Arrays] = {seed: {} for seed in seeds}
    try:
        with safetensors.safe_open(path, "numpy") as file:
            spaces = msgspec.json.decode(file.get_tensor("spaces").tobytes(), type=Spaces)
            for key in file.offset_keys():
                seed, _, name = key.partition("/")
                if name and int(seed) in policies:
                    policies[int(seed)][name] = file.get_tensor(key)
    except safetensors.SafetensorError as error:
        raise UsageError(f"{path} is damaged: {error}. Restore it or run again.") from None
    return spaces, policies
