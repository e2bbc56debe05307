"""Logging one job as one Weights & Biases run."""

import hashlib
import io
import json
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any, Literal

from rlx.errors import UsageError
from rlx.interfaces import Arrays
from rlx.settings import Positive
from rlx.tracking.listener import Listener
from rlx.tracking.media import log_pictures
from rlx.tracking.metrics import ITERATION_AXIS, STEP_AXIS, across_seeds, with_interval
from rlx.tracking.policy_file import POLICY_FILE
from rlx.tracking.summary import SUMMARY_FILE, Summary, experiment_settings, flatten
from rlx.training.plan import Plan
from rlx.training.reports import Progress

RUN_FILE = "wandb/run.json"  # which W&B run a run directory has
PRUNED = "pruned"  # the `error` of a trial that a search stopped, which is no failure


class WandbLogger(Listener):
    """Online with credentials and a server that answers; otherwise offline. It never prompts."""

    def __init__(
        self,
        plan: Plan,
        project: str | None = None,
        entity: str | None = None,
        name: str | None = None,
        group: str | None = None,
        tags: Sequence[str] = (),
        mode: Literal["auto", "online", "offline"] = "auto",
        timeout: Positive = 20.0,
    ) -> None:
        if mode == "online" and not has_credentials():
            raise UsageError("logger.mode=online needs credentials. Run `wandb login` first.")
        if project and (len(project) > 128 or set(project) & set("/\\#?%:")):
            raise UsageError(
                f"logger.project={project} is not a name that W&B takes. Use at most 128 "
                "characters, none of /\\#?%:, and put a team in logger.entity."
            )
        if max(map(len, tags), default=0) > 64 or "" in tags or len(group or "") > 128:
            raise UsageError("logger.tags take 1 to 64 characters each, and logger.group 128.")
        self.axis = ITERATION_AXIS if plan.iterations else STEP_AXIS
        self.mode, self.timeout = mode, timeout
        self.identity = {"project": project, "entity": entity, "name": name, "group": group}
        self.tags = list(tags)
        self._last: Progress | None = None
        self._final: Arrays = {}
        self._has_warned = False

    def start(self, directory: Path, summary: Summary) -> None:
        import wandb

        self.directory = directory
        group = default_group(summary)
        defaults = {"project": "rlx", "name": f"{group}-seed{summary.seeds[0]}", "group": group}
        variables = {"project": "WANDB_PROJECT", "name": "WANDB_NAME", "group": "WANDB_RUN_GROUP"}
        identity = self.identity | {
            key: self.identity[key] or os.environ.get(variables[key]) or default
            for key, default in defaults.items()
        }
        self.run = self._connect(
            **identity,
            tags=self.tags or None,
            dir=directory.resolve(),  # W&B's service keeps the working directory that it began in
            config=logged_config(summary),
            reinit="create_new",
            settings=wandb.Settings(
                silent=True,
                console="off",
                init_timeout=self.timeout,
                # The run directory holds the versions and commit; gathering these takes a second.
                x_disable_meta=True,
                x_save_requirements=False,
                disable_git=True,
            ),
        )
        if not self.run.disabled:
            where = {key: getattr(self.run, key) for key in ("id", "project", "entity", "offline")}
            (directory / RUN_FILE).parent.mkdir(exist_ok=True)
            (directory / RUN_FILE).write_text(json.dumps(where), encoding="utf-8")
        self.run.define_metric("*", step_metric=self.axis)
        self.run.define_metric("train/*", step_metric=STEP_AXIS)
        if not (self.run.offline or self.run.disabled):
            print(f"W&B: {self.run.url}", file=sys.stderr)

    def update(self, progress: Progress) -> None:
        row, last = across_seeds(progress), self._last
        steps = progress.report.seeds["step"].sum() - (
            last.report.seeds["step"].sum() if last else 0
        )
        if steps:
            seconds = progress.train_seconds - (last.train_seconds if last else 0.0)
            row["speed/steps_per_second"] = float(steps / seconds)
        with self._sparing_the_run():
            self.run.log(row)
        self._last, self._final = progress, progress.report.evaluations

    def close(self, summary: Summary) -> None:
        with self._sparing_the_run():
            self._log_outcome(summary)
        offline_directory = Path(self.run.dir).parent if self.run.offline else None
        succeeded = summary.status == "finished" or summary.error == PRUNED
        with self._sparing_the_run():
            self.run.finish(exit_code=int(not succeeded))
        if offline_directory:
            where = shlex.quote(str(self.directory / "wandb" / offline_directory.name))
            print(f"W&B is offline. To upload: wandb login && wandb sync {where}", file=sys.stderr)

    def _log_outcome(self, summary: Summary) -> None:
        import wandb

        totals = {
            key: getattr(summary, key) for key in ("status", "steps", "updates", "train_seconds")
        }
        totals["diverged_seeds"] = len(summary.diverged)
        self.run.summary.update(totals | with_interval("final/return", summary.eval_returns))
        if summary.status != "failed" and self._last and not self.run.disabled:
            columns = {k: v for k, v in self._last.report.seeds.items() if k != "active"}
            columns |= {k: self._final[k] for k in ("return", "length") if self._final}
            rows = list(zip(*(column.tolist() for column in columns.values()), strict=True))
            self.run.log({"seeds": wandb.Table(list(columns), rows)})
            policy = wandb.Artifact(f"policy-{self.run.id}", type="policy")
            for name in (POLICY_FILE, SUMMARY_FILE):  # together, they are all `rlx.load` needs
                policy.add_file(str(self.directory / name), policy="immutable", skip_cache=True)
            self.run.log_artifact(policy)
            log_pictures(self.run, self.directory)

    @contextmanager
    def _sparing_the_run(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._has_warned:
                notice = f"W&B failed, but the run directory is unharmed: {first_line(error)}"
                print(notice, file=sys.stderr)
            self._has_warned = True

    def _connect(self, **options: Any) -> Any:
        import wandb

        mode = wandb.setup().settings.mode if self.mode == "auto" else self.mode
        if mode == "disabled":
            return wandb.init(mode="disabled", **options)
        try:
            if mode not in ("offline", "dryrun") and has_credentials():
                return wandb.init(mode="online", **options)
        except wandb.Error as error:
            notice = f"W&B did not answer, so this run logs offline: {first_line(error)}"
            print(notice, file=sys.stderr)
        return wandb.init(mode="offline", **options)


def has_credentials() -> bool:
    import wandb

    with redirect_stderr(io.StringIO()):  # it says where it found them
        return wandb.login(prompt=False, verify=False)


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def logged_config(summary: Summary) -> dict[str, Any]:
    """Flat, since a sweep's `agent=dqn` would replace a nested `agent`."""
    return flatten(summary.config) | summary.choices


def default_group(summary: Summary) -> str:
    """The same for jobs that differ only in their seeds, and well within W&B's 128 characters."""
    settings = json.dumps(experiment_settings(summary.config), sort_keys=True, default=str)
    digest = hashlib.sha256(settings.encode()).hexdigest()[:6]
    return f"{summary.choices['agent'][:48]}-{summary.choices['env'][:48]}-{digest}"
