"""The arithmetic of the categorical and quantile heads, on outputs [S, B, A, N]."""

import numpy as np

from rlx.kernels import kernel
from rlx.rules.losses import tally


@kernel
def below_top(logits: np.ndarray) -> np.ndarray:
    lowered = np.empty(logits.shape, np.float32)
    for s, b, a in np.ndindex(logits.shape[:3]):
        top = logits[s, b, a, 0]
        for j in range(logits.shape[3]):
            top = logits[s, b, a, j] if logits[s, b, a, j] > top else top
        for j in range(logits.shape[3]):
            lowered[s, b, a, j] = logits[s, b, a, j] - top
    return lowered


@kernel
def of_actions(outputs: np.ndarray, action: np.ndarray) -> np.ndarray:
    """The outputs [S, B, 1, N] of the actions taken."""
    taken = np.empty((action.shape[0], action.shape[1], 1, outputs.shape[3]), np.float32)
    for s, b in np.ndindex(action.shape):
        a = action[s, b]
        for j in range(outputs.shape[3]):
            taken[s, b, 0, j] = outputs[s, b, a, j]
    return taken


@kernel
def _total(entries: np.ndarray) -> float:
    total = 0.0
    for j in range(len(entries)):
        total += entries[j]
    return total


@kernel
def expectations(odds: np.ndarray, support: np.ndarray) -> np.ndarray:
    mean = np.empty(odds.shape[:3])
    for s, b, a in np.ndindex(mean.shape):
        total, weighted = 0.0, 0.0
        for j in range(len(support)):
            total += odds[s, b, a, j]
            weighted += odds[s, b, a, j] * support[j]
        mean[s, b, a] = weighted / total
    return mean


@kernel
def project(
    odds: np.ndarray,
    weights: np.ndarray,
    reward: np.ndarray,
    discount: np.ndarray,
    support: np.ndarray,
) -> np.ndarray:
    """The chances [S, B, N] of reward + discount * next return, shared among nearest atoms.

    The next return's chances are in proportion to `odds` [S, B, A, N].
    """
    n, per_spacing = len(support), 1.0 / (support[1] - support[0])
    target, masses = np.zeros((reward.shape[0], reward.shape[1], n)), np.empty(n)
    for s, b in np.ndindex(reward.shape):
        goes_on = discount[s, b] != 0.0  # a terminal state may have no legal action to weigh
        for j in range(n):
            masses[j] = 0.0 if goes_on else 1.0 / n
        for a in range(weights.shape[2] if goes_on else 0):
            if weights[s, b, a] != 0.0:
                share = weights[s, b, a] / _total(odds[s, b, a])
                for j in range(n):
                    masses[j] += share * odds[s, b, a, j]
        start, shrink = reward[s, b] - support[0], discount[s, b]
        for j in range(n):
            place = (start + shrink * support[j]) * per_spacing
            place = min(place, n - 1.0) if place > 0.0 else 0.0
            below = min(int(place), n - 2)
            target[s, b, below] += masses[j] * (below + 1 - place)
            target[s, b, below + 1] += masses[j] * (place - below)
    return target


@kernel
def divergence(
    logits: np.ndarray,
    odds: np.ndarray,
    log_target: np.ndarray,
    target: np.ndarray,
    action: np.ndarray,
    weight: np.ndarray,
    support: np.ndarray,
    totals: np.ndarray,
    gradient: np.ndarray,
) -> np.ndarray:
    """Each row's loss. The first four are [S, B, N], and `gradient` [S, B, A, N] is filled in."""
    losses = np.empty(action.shape)
    for s, b in np.ndindex(action.shape):
        share, a, factor = 1.0 / _total(odds[s, b]), action[s, b], weight[s, b] / action.shape[1]
        loss, q, goal = -np.log(share), 0.0, 0.0
        for j in range(len(support)):
            own, wanted = odds[s, b, j] * share, target[s, b, j]
            loss += wanted * (log_target[s, b, j] - logits[s, b, j])
            q, goal = q + own * support[j], goal + wanted * support[j]
            gradient[s, b, a, j] = (own - wanted) * factor
        losses[s, b] = loss
        if weight[s, b] != 0.0:
            tally(totals, s, loss, goal - q, q)
    return losses


@kernel
def means(quantiles: np.ndarray) -> np.ndarray:
    mean = np.empty(quantiles.shape[:3], np.float32)
    for s, b, a in np.ndindex(mean.shape):
        mean[s, b, a] = _total(quantiles[s, b, a]) / quantiles.shape[3]
    return mean


@kernel
def shifted_quantiles(
    quantiles: np.ndarray, weights: np.ndarray, reward: np.ndarray, discount: np.ndarray
) -> np.ndarray:
    """The targets [S, B, N]: `bootstrap`, for each quantile."""
    target = np.empty((reward.shape[0], reward.shape[1], quantiles.shape[3]), np.float32)
    for s, b in np.ndindex(reward.shape):
        for j in range(target.shape[2]):
            target[s, b, j] = reward[s, b]
        for a in range(weights.shape[2]):
            factor = discount[s, b] * weights[s, b, a]
            for j in range(target.shape[2] if factor != 0.0 else 0):
                target[s, b, j] += factor * quantiles[s, b, a, j]
    return target


@kernel
def quantile_loss(
    quantiles: np.ndarray,
    action: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    kappa: float,
    totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    gradient, losses, rows = np.zeros_like(quantiles), np.empty(action.shape), action.shape[1]
    n, one = quantiles.shape[3], np.float32(1.0)
    width = np.float32(max(kappa, 1e-20))
    sharpness, half_width = one / width, width / np.float32(2.0)
    shares = ((np.arange(n) + 0.5) / n).astype(np.float32)
    slopes, costs = np.empty(n, np.float32), np.empty(n, np.float32)
    for s in range(action.shape[0]):
        for b in range(rows):
            taken = quantiles[s, b, action[s, b]]
            for i in range(n):
                slopes[i] = costs[i] = 0.0
            for goal in target[s, b]:
                # Each quantile has sums of its own, which lets this loop be vectorised.
                for i in range(n):
                    error = goal - taken[i]
                    slope = min(max(error * sharpness, -one), one)
                    tilted = slope * (one - shares[i] if error < 0 else shares[i])
                    slopes[i] += tilted
                    costs[i] += tilted * (error - half_width * slope)
            factor = -weight[s, b] / (n * rows)
            for i in range(n):
                gradient[s, b, action[s, b], i] = slopes[i] * factor
            losses[s, b], q = _total(costs) / n, _total(taken) / n
            if weight[s, b] != 0.0:
                tally(totals, s, losses[s, b], _total(target[s, b]) / n - q, q)
    return gradient, losses
