"""Short runs with the parts in tests/own_parts.py."""

import rlx

SHORT = ["trainer.steps=300", "trainer.eval_every=0", "trainer.eval_episodes=2", "workers=1"]
DQN = [*SHORT, "agent.learning_starts=50"]


def own(group, name):
    return [f"{group}=custom", f"{group}._target_=tests.own_parts.{name}"]


def weights(run, seed=0):
    return rlx.load(run, seed, trust=True).value.policy_arrays(0)
