"""What the terminal says about a run's data: its coverage, and the estimates drawn from it."""

from collections.abc import Sequence

import numpy as np

from rlx.data.coverage import Coverage
from rlx.errors import listed
from rlx.intervals import mean_interval


def coverage_lines(coverages: Sequence[Coverage]) -> list[str]:
    """Of the first seed's batch. The notes hold for any seed's."""
    first = coverages[0]
    whose = "" if all(other == first for other in coverages) else " (the first seed's)"
    columns = [
        f"{name} ({span[0]:.3g} to {span[1]:.3g})" if span else f"{name} (labels)"
        for name, span in first.ranges.items()
    ]
    logged, discounted = first.logged_return, first.logged_discounted_return
    lines = [
        f"Data:  {first.rows:,} rows, {first.episodes:,} episodes, {first.terminals:,} terminal"
        f"{whose}",
        f"       actions: {listed([f'{label} x {n:,}' for label, n in first.actions.items()])}",
        f"       observation: {listed(columns)}",
        f"       logged policy's return: {logged:.4g} an episode"
        + f", {discounted:.4g} discounted" * (discounted != logged),
    ]
    if first.pairs is not None:
        lines.append(f"       {first.pairs:,} different state-action pairs")
    if first.unused_columns:
        lines.append(f"       unused columns: {listed(first.unused_columns)}")
    return lines + [f"Note:  {note}" for note in _notes(coverages)]


def estimate_lines(estimates: dict[str, list[float | None]], logged_return: float) -> list[str]:
    lines = ["Estimates from the data alone, not measured returns:"]
    logged = f"the logged policy's: {logged_return:.4g}"
    for name, text, beside in (
        ("fqe_return", "discounted return by fitted-Q evaluation", f" ({logged})"),
        ("held_out_residual", "Bellman residual (RMS) on held-out episodes", ""),
    ):
        if per_seed := estimates.get(name):
            figure = (
                mean_interval(np.array(per_seed, float))
                if len(per_seed) > 1
                else f"{per_seed[0]:.4g}"
            )
            lines.append(f"       {text}: {figure}{beside}")
    return lines


def _notes(coverages: Sequence[Coverage]) -> list[str]:
    notes = []
    absent = [a for a in coverages[0].actions if not all(c.actions[a] for c in coverages)]
    if absent:
        notes.append(
            f"No row takes {listed(absent)}, so a policy fitted to these alone never will."
        )
    if not all(coverage.terminals for coverage in coverages):
        notes.append("No row is terminal: every episode counts as cut short, not as finished.")
    if unused := coverages[0].unused_rows:
        notes.append(
            f"{unused:,} steps have no next row and are not terminal, so their rewards are left "
            "out. If an episode's last row ends it for good, set data.last_is_terminal=true."
        )
    if dead_ends := max(coverage.dead_ends or 0 for coverage in coverages):
        notes.append(
            f"{dead_ends:,} rows lead to states in which no row acts: a guess values them."
        )
    return notes
