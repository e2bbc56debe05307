"""DQN's tuned defaults on ten seeds that were not used for tuning, beside the RL Zoo's DQN."""

from reproductions.finding import at_least

# The score to reach, then the score and the steps of the zoo's single run.
TASKS = {
    "cartpole": (475, 500, 50_000),
    "acrobot": (-90, -77, 100_000),
    "mountain_car": (-130, -101, 120_000),
    "lunar_lander": (180, 154, 100_000),
}


def findings(train):
    for env, (target, zoo_score, zoo_steps) in TASKS.items():
        run = train(f"env={env}", "seeds=10", "trainer.eval_every=0", "trainer.eval_episodes=100")
        steps = run.summary.config["trainer"]["steps"]
        assert steps <= 3 * zoo_steps
        what, published = f"{env} after {steps:,} steps", f"{zoo_score} after {zoo_steps:,}"
        yield at_least(what, target, run.score.value, published)
