"""What `rlx.run` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlx.intervals import Estimate, mean_interval
from rlx.tracking.summary import SUMMARY_FILE, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Result:
    """Where a run is, and how it went. It can be passed wherever a path is expected."""

    directory: Path
    summary: Summary

    @property
    def eval_returns(self) -> list[float]:
        """The final policy's mean return, for each seed."""
        return self.summary.eval_returns

    @property
    def score(self) -> Estimate:
        """Their mean, with its 95% interval."""
        return mean_interval(self.eval_returns)

    def plot(self, figure: str = "curves", **options: Any) -> "Figure":
        """`rlx.plot` for this run."""
        return Results([self]).plot(figure, **options)

    def __fspath__(self) -> str:
        return str(self.directory)

    def __repr__(self) -> str:
        return f"<rlx run, {self.summary.status}, score {self.score}, in {self.directory}>"


class Results(list[Result]):
    """A result for each job of a grid, in order."""

    def plot(self, figure: str = "curves", **options: Any) -> "Figure":
        """`rlx.plot` for those of the jobs that began."""
        from rlx.analysis.plotting import plot

        return plot([r for r in self if (r.directory / SUMMARY_FILE).is_file()], figure, **options)
