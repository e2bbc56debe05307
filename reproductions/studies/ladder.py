"""A table or tiles, traces and a network each learn with nothing set but the agent and the env."""

from reproductions.finding import at_least

NEEDED = {"cartpole": 150, "taxi": 0}


def findings(train):
    for env, needed in NEEDED.items():
        for run in train("agent=q_learning,sarsa_lambda,dqn", f"env={env}", "seeds=5"):
            yield at_least(f"{run.summary.choices['agent']} on {env}", needed, run.score.value)
