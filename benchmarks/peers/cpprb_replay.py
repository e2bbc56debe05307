"""cpprb's full replay of CartPole-sized rows: drawing a batch, and writing its priorities back."""

import json
import sys
import time

import numpy as np
from cpprb import PrioritizedReplayBuffer, ReplayBuffer

settings = json.loads(sys.argv[1])
capacity, size, random = settings["capacity"], settings["batch"], np.random.default_rng(0)
widths = {"obs": 4, "next_obs": 4, "act": 1, "rew": 1, "done": 1}
fields = {name: {"shape": width} for name, width in widths.items()}
rows = {name: random.random((capacity, width), np.float32) for name, width in widths.items()}
errors = random.exponential(size=(settings["batches"], size))

if settings["prioritized"]:
    buffer = PrioritizedReplayBuffer(capacity, fields, alpha=0.6)
    buffer.add(**rows)
    started = time.perf_counter()
    for error in errors:
        buffer.update_priorities(buffer.sample(size, beta=0.4)["indexes"], error)
else:
    buffer = ReplayBuffer(capacity, fields)
    buffer.add(**rows)
    started = time.perf_counter()
    for _ in errors:
        buffer.sample(size)
print(json.dumps({"seconds": time.perf_counter() - started}))
