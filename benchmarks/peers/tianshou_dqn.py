"""Tianshou's Double DQN with prioritized replay, or its Rainbow, with no trainer or logger."""

import json
import sys
import time
from functools import partial

import gymnasium
from tianshou.algorithm import DQN, RainbowDQN
from tianshou.algorithm.modelfree.c51 import C51Policy
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, PrioritizedVectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.net.discrete import NoisyLinear
from tianshou.utils.torch_utils import policy_within_training_step
from torch.optim.optimizer import register_optimizer_step_post_hook

settings = json.loads(sys.argv[1])
env = gymnasium.make(settings["env"])
network = partial(Net, state_shape=env.observation_space.shape, action_shape=env.action_space.n)
acting = {"action_space": env.action_space, "eps_training": settings["epsilon"]}
if settings["rainbow"]:
    *trunk, last = settings["hidden"]
    stream = {"hidden_sizes": [last], "linear_layer": NoisyLinear}
    layers = {"linear_layer": NoisyLinear, "dueling_param": (stream, stream)}
    model = network(hidden_sizes=trunk, softmax=True, num_atoms=51, **layers)
    kind, policy = RainbowDQN, C51Policy(model, v_min=0, v_max=100, **acting)
else:
    model = network(hidden_sizes=settings["hidden"])
    kind, policy = DQN, DiscreteQLearningPolicy(model=model, **acting)
algorithm = kind(
    policy=policy,
    optim=AdamOptimizerFactory(settings["lr"]),
    gamma=settings["gamma"],
    n_step_return_horizon=settings["n_step"],
    target_update_freq=settings["target_every"],
)
buffer = PrioritizedVectorReplayBuffer(settings["capacity"], 1, alpha=0.6, beta=0.4)
collector = Collector(algorithm, DummyVectorEnv([lambda: env]), buffer, exploration_noise=True)
collector.reset()
steps = []
register_optimizer_step_post_hook(lambda *_: steps.append(1))
with policy_within_training_step(policy):
    for step in range(-20, settings["steps"] - settings["warm_up"]):
        if step == 0:  # the first few have compiled its kernels
            started = time.perf_counter()
            steps.clear()
        collector.collect(n_step=settings["warm_up"] if step == -20 else 1)
        algorithm.update(buffer, settings["batch"])
print(json.dumps({"train_seconds": time.perf_counter() - started, "updates": len(steps)}))
