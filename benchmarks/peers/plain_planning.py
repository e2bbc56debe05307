"""Value iteration on the table in an .npz file, as one would write it with SciPy."""

import json
import sys
import time

import numpy as np
from scipy.sparse import csr_array

settings = json.loads(sys.argv[1])
table = dict(np.load(settings["path"]))
n_states, n_actions = table["state"].max() + 1, table["action"].max() + 1
pair, size = table["action"] * n_states + table["state"], n_states * n_actions
going_on = settings["gamma"] * table["chance"] * ~table["terminated"]
successors = csr_array((going_on, (pair, table["next_state"])), shape=(size, n_states))
rewards = np.bincount(pair, table["chance"] * table["reward"], size)

values, started = np.zeros(n_states), time.perf_counter()
for _ in range(settings["iterations"]):
    before, values = values, (rewards + successors @ values).reshape(n_actions, -1).max(axis=0)
    change = np.abs(values - before).max()
print(json.dumps({"train_seconds": time.perf_counter() - started, "change": change}))
