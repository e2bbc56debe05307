"""The summary that a job starts with, whether it is new or goes on from a checkpoint."""

import sys
from datetime import datetime

import msgspec

from rlx.errors import UsageError
from rlx.experiment.checks import CheckedJob
from rlx.tracking import provenance
from rlx.tracking.credentials import Credentials
from rlx.tracking.summary import Resume, Summary


def new_summary(checked: CheckedJob) -> Summary:
    job, credentials = checked.job, Credentials(checked.job.config)
    return Summary(
        seeds=list(job.seeds),
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        overrides=credentials.without_in_overrides(job.overrides),
        config_dir=str(job.config_dir) if job.config_dir else None,
        choices=job.choices,
        config=credentials.without(job.config),
        versions=provenance.versions(),
        git_commit=provenance.git_commit(),
        sources=checked.sources,
    )


def continued_summary(checked: CheckedJob, earlier: Summary) -> Summary:
    """Code may have been mended since. Its hashes are then joined, so that no report merges it."""
    fresh, sources = new_summary(checked), dict(earlier.sources)
    if checked.sources.get("data") != sources.get("data"):
        raise UsageError("The run's data has changed since it began. Restore it, or start anew.")
    for name, digest in checked.sources.items():
        if not sources.setdefault(name, digest).endswith(digest):
            print(f"The source of {name} has changed since the checkpoint.", file=sys.stderr)
            sources[name] += f"+{digest}"
    return msgspec.structs.replace(
        earlier,
        format=fresh.format,
        status="running",
        error=None,
        eval_returns=[],
        estimates={},
        resumes=[*earlier.resumes, Resume(fresh.started, 0, [])],
        overrides=fresh.overrides,
        config=fresh.config,
        sources=sources,
    )
