"""The fitted agents with nothing set but the env, on five seeds that were not used for tuning."""

from reproductions.finding import at_least

NEEDED = {"cartpole": 400, "mountain_car": -150}


def findings(train, agents=("lspi", "fqi", "nfq")):
    for agent in agents:
        for env, needed in NEEDED.items():
            run = train(f"agent={agent}", f"env={env}", "seeds=5", "trainer.eval_every=0")
            yield at_least(f"{agent} on {env}", needed, run.score.value)
