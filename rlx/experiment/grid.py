"""Running the jobs of a grid."""

from collections.abc import Sequence

from rlx.experiment.checks import CheckedJob
from rlx.experiment.directories import claim
from rlx.experiment.running import Result, run_job
from rlx.tracking.progress import ProgressDisplay


def run_grid(jobs: Sequence[CheckedJob]) -> list[Result]:
    """Each job gets a numbered folder inside the sweep's."""
    first = jobs[0].job
    chosen_by = "hydra.sweep.dir" if "hydra.sweep.dir" in first.overridden_keys else None
    sweep = claim(first.sweep_directory, chosen_by)
    results = []
    for number, checked in enumerate(jobs):
        print(f"\nJob {number + 1} of {len(jobs)}: {' '.join(checked.job.varied)}")
        directory = claim(sweep / str(number), chosen_by)
        results.append(run_job(checked, directory, [ProgressDisplay(checked.plan)]))
        if results[-1].summary.status == "interrupted":
            break
    return results
