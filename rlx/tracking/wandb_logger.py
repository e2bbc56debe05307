"""Logging one job as one Weights & Biases run."""

import csv
import hashlib
import io
import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import msgspec

from rlx.errors import UsageError, first_line
from rlx.overrides import flatten
from rlx.settings import Positive
from rlx.shell import command_line
from rlx.tracking.files import replace_file
from rlx.tracking.listener import Listener
from rlx.tracking.media import log_pictures
from rlx.tracking.metrics import ITERATION_AXIS, STEP_AXIS, across_seeds, with_interval
from rlx.tracking.policy_file import POLICY_FILE
from rlx.tracking.run_directory import CURVES_FILE, SEEDS_FILE
from rlx.tracking.summary import PRUNED, SUMMARY_FILE, Summary, experiment_settings
from rlx.training.plan import Plan
from rlx.training.reports import Progress

RUN_FILE = "wandb/run.json"  # which W&B run a run directory has
_UPLOAD_TIMEOUTS = 3  # how many of `timeout` the last upload may take


class WandbRun(msgspec.Struct):
    id: str
    project: str
    entity: str | None
    offline: bool  # whether the service has yet to see any of it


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
        self.run: Any = None
        self._sent: tuple[float, float] | None = None  # the position that a resumed run had reached
        self.has_failed = False

    def start(self, directory: Path, summary: Summary, anew: bool = False) -> None:
        """Goes on with the directory's W&B run, unless `anew`, and sends the rows that it lacks."""
        self.directory = directory
        with self._sparing_the_run():
            before = wandb_run(directory)
            self._earlier = None if anew else before
            self._open(summary)
            self._sent = self._position(self.run.summary) if self.run.resumed else None
            for line in (directory / CURVES_FILE).read_bytes().splitlines(keepends=True):
                if line.endswith(b"\n"):  # a killed run may have left half a row
                    self._log(json.loads(line))
            if before and not self.run.disabled:
                self._remove_offline_parts(before.id)

    def update(self, progress: Progress) -> None:
        if self.run is not None:
            with self._sparing_the_run():
                is_last = progress.report.is_final or bool(progress.report.estimates)
                self._log(across_seeds(progress), is_last)

    def close(self, summary: Summary) -> None:
        if self.run is None:
            return
        with self._sparing_the_run():
            self._log_outcome(summary)
        offline_directory = Path(self.run.dir).parent if self.run.offline else None
        succeeded = summary.status == "finished" or summary.error == PRUNED
        with self._sparing_the_run():
            self.run.finish(exit_code=int(not succeeded))
        if offline_directory:
            command = command_line(
                "wandb", "sync", self.directory / "wandb" / offline_directory.name
            )
            if self._earlier and not self._earlier.offline:  # that would overwrite its first part
                command = command_line("rlx", "sync", self.directory)
            print(f"W&B is offline. To upload: wandb login, and then {command}", file=sys.stderr)

    def _open(self, summary: Summary) -> None:
        wandb = _import_wandb()
        group = default_group(summary)
        defaults = {"project": "rlx", "name": f"{group}-seed{summary.seeds[0]}", "group": group}
        variables = {"project": "WANDB_PROJECT", "name": "WANDB_NAME", "group": "WANDB_RUN_GROUP"}
        identity = self.identity | {
            key: self.identity[key] or os.environ.get(variables[key]) or default
            for key, default in defaults.items()
        }
        if earlier := self._earlier:
            identity |= {"id": earlier.id, "project": earlier.project or identity["project"]}
            identity["entity"] = earlier.entity or identity["entity"]
        self.run = self._connect(
            **identity,
            tags=self.tags or None,
            dir=self.directory.resolve(),  # W&B's service keeps the directory that it began in
            config=logged_config(summary),
            reinit="create_new",
            settings=wandb.Settings(
                silent=True,
                console="off",
                init_timeout=self.timeout,
                finish_timeout=_UPLOAD_TIMEOUTS * self.timeout,
                finish_timeout_raises=True,
                # The run directory holds the versions and commit; gathering these takes a second.
                x_disable_meta=True,
                x_save_requirements=False,
                disable_git=True,
            ),
        )
        if not self.run.disabled:
            offline = self.run.offline and (earlier is None or earlier.offline)
            where = WandbRun(self.run.id, self.run.project, self.run.entity, offline)
            (self.directory / RUN_FILE).parent.mkdir(exist_ok=True)
            replace_file(self.directory / RUN_FILE, msgspec.json.encode(where))
        self.run.define_metric("*", step_metric=self.axis)
        self.run.define_metric("train/*", step_metric=STEP_AXIS)
        if not (self.run.offline or self.run.disabled):
            print(f"W&B: {self.run.url}", file=sys.stderr)

    def _log(self, row: dict[str, float], is_last: bool = False) -> None:
        """The last row shares its position with the one before."""
        if self._sent is None or is_last or self._position(row) > self._sent:
            self.run.log(row)

    @staticmethod
    def _position(row: Any) -> tuple[float, float]:
        return row.get(ITERATION_AXIS, -1), row.get(STEP_AXIS, -1)

    def _remove_offline_parts(self, run_id: str) -> None:
        """This run has the whole history, and uploading them as well would spoil it."""
        own = Path(self.run.dir).parent.name
        for folder in (self.directory / "wandb").glob("offline-run-*"):
            if folder.name != own and folder.name.endswith(f"-{run_id}"):
                shutil.rmtree(folder)

    def _log_outcome(self, summary: Summary) -> None:
        import wandb

        totals = {
            key: getattr(summary, key) for key in ("status", "steps", "updates", "train_seconds")
        }
        totals["diverged_seeds"] = len(summary.diverged)
        self.run.summary.update(totals | with_interval("final/return", summary.eval_returns))
        if (self.directory / SEEDS_FILE).is_file() and not self.run.disabled:
            with (self.directory / SEEDS_FILE).open(encoding="utf-8", newline="") as file:
                columns: Any = next(file).strip().split(",")
                rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
            self.run.log({"seeds": wandb.Table(columns, rows)})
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
            if not self.has_failed:
                sync = command_line("rlx", "sync", self.directory)
                notice = f"W&B failed: {first_line(error)}\nThe run is unharmed. Later, use: {sync}"
                print(notice, file=sys.stderr)
            self.has_failed = True

    def _connect(self, **options: Any) -> Any:
        import wandb

        mode = wandb.setup().settings.mode if self.mode == "auto" else self.mode
        if mode == "disabled":
            return wandb.init(mode="disabled", **options)
        try:
            if mode not in ("offline", "dryrun") and has_credentials():
                return wandb.init(
                    mode="online", resume="allow" if self._earlier else None, **options
                )
        except wandb.Error as error:
            notice = f"W&B did not answer, so this run logs offline: {first_line(error)}"
            print(notice, file=sys.stderr)
        return wandb.init(mode="offline", **options)


def wandb_run(directory: Path) -> WandbRun | None:
    """Where a run was logged, if it was."""
    path = directory / RUN_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=WandbRun) if path.is_file() else None
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is damaged: {error}. Restore it or remove it.") from None


def has_credentials() -> bool:
    wandb = _import_wandb()
    with redirect_stderr(io.StringIO()):  # it says where it found them
        return wandb.login(prompt=False, verify=False)


def _import_wandb() -> ModuleType:
    """If W&B sees that pandas is installed, it loads it to ask whether a picture is a DataFrame.

    That takes as long as a short run. Not seeing it, W&B knows a DataFrame by its name.
    """
    modules: dict[str, Any] = sys.modules
    try:
        modules.setdefault("pandas", None)
        return import_module("wandb")
    finally:
        if modules["pandas"] is None:
            del modules["pandas"]


def logged_config(summary: Summary) -> dict[str, Any]:
    """Flat, since a sweep's `agent=dqn` would replace a nested `agent`."""
    return flatten(summary.config) | summary.choices


def default_group(summary: Summary) -> str:
    """The same for jobs that differ only in their seeds, and well within W&B's 128 characters."""
    settings = json.dumps(experiment_settings(summary.config), sort_keys=True, default=str)
    digest = hashlib.sha256(settings.encode()).hexdigest()[:6]
    return f"{summary.choices['agent'][:48]}-{summary.choices['env'][:48]}-{digest}"
