"""DQN as one would write it in a file of its own, with torch and NumPy and no logging."""

import copy
import json
import random
import sys
import time

import gymnasium
import numpy as np
import torch
from torch import nn

settings = json.loads(sys.argv[1])
env, (first, second) = gymnasium.make(settings["env"]), settings["hidden"]
width, n_actions = env.observation_space.shape[0], int(env.action_space.n)
layers = nn.Linear(width, first), nn.ReLU(), nn.Linear(first, second), nn.ReLU()
online = nn.Sequential(*layers, nn.Linear(second, n_actions))
frozen, adam = copy.deepcopy(online), torch.optim.Adam(online.parameters(), settings["lr"])
memory = np.zeros((settings["capacity"], 2 * width + 3), np.float32)

obs, updates, started = env.reset(seed=0)[0], 0, time.perf_counter()
for step in range(settings["steps"]):
    if random.random() < settings["epsilon"]:
        action = random.randrange(n_actions)
    else:
        with torch.no_grad():
            action = online(torch.from_numpy(obs)).argmax().item()
    next_obs, reward, terminated, truncated, _ = env.step(action)
    memory[step % len(memory)] = *obs, *next_obs, action, reward, not terminated
    obs = env.reset()[0] if terminated or truncated else next_obs
    if step >= settings["warm_up"]:
        rows = memory[np.random.randint(min(step + 1, len(memory)), size=settings["batch"])]
        here, there, taken, paid, goes_on = torch.from_numpy(rows).split([width, width, 1, 1, 1], 1)
        with torch.no_grad():
            target = paid + settings["gamma"] * goes_on * frozen(there).amax(1, keepdim=True)
        adam.zero_grad()
        nn.functional.mse_loss(online(here).gather(1, taken.long()), target).backward()
        adam.step()
        updates += 1
    if step % settings["target_every"] == 0:
        frozen.load_state_dict(online.state_dict())
print(json.dumps({"train_seconds": time.perf_counter() - started, "updates": updates}))
