"""What follows a run from outside the loop."""

from pathlib import Path

from rlx.tracking.summary import Summary
from rlx.training.reports import Progress


class Listener:
    """Hears of a run's start, each pause, and its end. The base class ignores them all."""

    # A listener sets this to end the run where it stands, as `interrupted`.
    wants_stop = False

    def start(self, directory: Path, summary: Summary) -> None:
        pass

    def heartbeat(self, progress: Progress) -> None:
        """About once a second between pauses, with no news but where the seeds stand."""

    def update(self, progress: Progress) -> None:
        """The last call, unless the run fails, carries the final evaluation."""

    def close(self, summary: Summary) -> None:
        """Called however the run ends, once the run directory is complete."""
