"""Save a Weights & Biases workspace for a grid or a search.

It shows just the runs in DIR, grouped by variant, with panels for their scores, learning curves
and diagnostics. For a search it shows the trials. It needs the dashboard extra and `wandb login`.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

from rlx.commands.parser import Parser
from rlx.errors import UsageError, first_line, missing_extra


def main(arguments: list[str]) -> int:
    parser = Parser("rlx dashboard", __doc__)
    parser.add_argument("directory", type=Path, metavar="DIR", help="a folder of runs")
    parser.add_argument("--name", help="the workspace's name (default: the folder's)")
    parser.add_argument("--project", help="where the runs are (default: where they were logged)")
    parser.add_argument("--entity", help="their team or user (default: as logged, or your own)")
    options = parser.parse_args(arguments)
    if find_spec("wandb_workspaces") is None:
        raise missing_extra("rlx dashboard", "dashboard")

    import wandb

    from rlx.analysis.dashboard import build_workspace
    from rlx.analysis.discovery import TRIALS, find_runs
    from rlx.tracking.wandb_logger import has_credentials, wandb_run

    home = options.directory
    found = find_runs([home / TRIALS if (home / TRIALS).is_dir() else home])
    runs = {run: logged for run in found.runs if (logged := wandb_run(run.directory))}
    if not runs:
        raise UsageError(f"No run in {home} was logged to W&B. Use `rlx report` for these.")
    project = options.project or _shared("project", {run.project for run in runs.values()})
    entity = options.entity or _shared("entity", {run.entity for run in runs.values()})
    name = options.name or home.resolve().name
    if not has_credentials():
        raise UsageError("Saving a workspace needs W&B credentials. Run `wandb login` first.")

    try:
        entity = entity or wandb.Api().default_entity
        if not entity:
            raise UsageError("Your W&B account has no default team. Give --entity.")
        print(build_workspace(runs, name, entity, project).save().url)
    except wandb.Error as error:
        raise UsageError(
            f"W&B did not save the workspace: {first_line(error)}\n"
            f"Check --entity and --project: {project} exists once its runs are synced."
        ) from None
    if offline := sum(run.offline for run in runs.values()):
        notice = (
            f"{offline} of {len(runs)} runs were logged offline, and show once they are synced."
        )
        print(notice, file=sys.stderr)
    return 0


def _shared(what: str, values: set[str | None]) -> str:
    named = sorted(filter(None, values))
    if len(named) > 1:
        raise UsageError(
            f"The runs differ in {what}: {', '.join(named)}. Choose one with --{what}."
        )
    return named[0] if named else ""
