"""rejax's DQN on gymnax's CartPole: one compiled loop, mapped over the seeds, with no logging."""

import json
import sys
import time

import jax
from rejax import DQN

settings = json.loads(sys.argv[1])
if settings["cache"]:  # spares each round the compilation, which is not timed anyway
    jax.config.update("jax_compilation_cache_dir", f"{sys.prefix}/compiled")
algorithm = DQN.create(
    env="CartPole-v1",
    agent_kwargs={"activation": "relu"},
    total_timesteps=settings["steps"],
    eval_freq=settings["steps"],
    skip_initial_evaluation=True,
    batch_size=settings["batch"],
    buffer_size=settings["capacity"],
    fill_buffer=settings["warm_up"] - 1,
    learning_rate=settings["lr"],
    gamma=settings["gamma"],
    eps_start=settings["epsilon"],
    eps_end=settings["epsilon"],
    target_update_freq=settings["target_every"],
    polyak=0.0,
    ddqn=False,
)
algorithm = algorithm.replace(
    agent=algorithm.agent.clone(hidden_layer_sizes=tuple(settings["hidden"])),
    eval_callback=lambda *_: (),
)


def train(key):
    learned = algorithm.train(key)[0].q_ts
    return learned.params, learned.step


keys = jax.random.split(jax.random.key(0), settings["seeds"])
keys, train = (keys, jax.vmap(train)) if settings["seeds"] > 1 else (keys[0], train)
compiled = jax.jit(train).lower(keys).compile()
started = time.perf_counter()
_, updates = jax.block_until_ready(compiled(keys))
print(json.dumps({"train_seconds": time.perf_counter() - started, "updates": int(updates.sum())}))
