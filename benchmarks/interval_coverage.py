"""How often a report's 95% intervals hold the truth: python -m benchmarks.interval_coverage"""

import numpy as np

from rlx.analysis import statistics

TRIALS, POPULATION = 4000, 1_000_000
random = np.random.default_rng(0)

SCORES = {
    "normal": lambda size: random.normal(size=size),
    "exponential": lambda size: random.exponential(size=size),
    "log-normal": lambda size: random.lognormal(size=size),
    "500, but one seed in five falls to 0-500": lambda size: np.where(
        random.random(size) < 0.8, 500, random.uniform(0, 500, size)
    ),
}
# Each takes two independent samples.
ESTIMATES = {
    "mean": lambda first, second: statistics.mean(first),
    "IQM": lambda first, second: statistics.iqm(first),
    "P(better)": lambda first, second: statistics.improvement(first, second),
    "IQM across 2 envs": lambda first, second: statistics.pooled_iqm([first, second]),
}


def main() -> None:
    print(f"| scores | seeds | {' | '.join(ESTIMATES)} |\n|{'---|' * (2 + len(ESTIMATES))}")
    for name, draw in SCORES.items():
        population = np.sort(draw(POPULATION))
        middle = population[POPULATION // 4 : -POPULATION // 4].mean()
        truths = (population.mean(), middle, 0.5, middle)
        for seeds in (10, 30):
            cells = []
            for estimate, truth in zip(ESTIMATES.values(), truths, strict=True):
                _, low, high = np.transpose([estimate(*draw((2, seeds))) for _ in range(TRIALS)])
                cells.append(f"{np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)):.1%}")
            print(f"| {name} | {seeds} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
