"""One published figure beside ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    what: str
    published: str
    ours: str
    agrees: bool
    cause: str = ""  # why it differs, where that has been established


def exact(what: str, published: str, ours: float) -> Finding:
    """Agrees to as many decimals as were published."""
    shown = f"{ours:.{len(published.partition('.')[2])}f}"
    return Finding(what, published, shown, float(shown) == float(published))


def plotted(what: str, published: float, ours: float, cause: str = "") -> Finding:
    """Within 10% of a value read off a plot."""
    agrees = abs(ours - published) <= 0.1 * abs(published)
    return Finding(what, f"~{published:g}", f"{ours:.3g}", agrees, cause)


def at_least(what: str, target: float, ours: float, published: str = "") -> Finding:
    wanted = f"{published} (needed: {target:g})" if published else f"needed: {target:g}"
    return Finding(what, wanted, f"{ours:.4g}", ours >= target)
