"""Q-learning as one would write it in a file of its own, with NumPy and no logging."""

import json
import random
import sys
import time

import gymnasium
import numpy as np

settings = json.loads(sys.argv[1])
env, started = gymnasium.make("CliffWalking-v1"), time.perf_counter()
for seed in range(settings["seeds"]):
    q, state = np.zeros((env.observation_space.n, env.action_space.n)), env.reset(seed=seed)[0]
    for _ in range(settings["steps"]):
        explores = random.random() < settings["epsilon"]
        action = random.randrange(q.shape[1]) if explores else int(q[state].argmax())
        after, reward, terminated, _, _ = env.step(action)
        target = reward if terminated else reward + q[after].max()
        q[state, action] += settings["lr"] * (target - q[state, action])
        state = env.reset()[0] if terminated else after
print(json.dumps({"train_seconds": time.perf_counter() - started}))
