"""How long a run that counts steps has still to go, its evaluations included."""

from rlx.training.plan import Plan
from rlx.training.reports import Progress


class TimeLeft:
    """Prices a step of training and a step of evaluation by what each has cost."""

    def __init__(self, plan: Plan, first: Progress, now: float) -> None:
        self.plan, self.first = plan, first
        self.other_seconds = now - first.train_seconds  # the clock, less training, at a pause
        self.per_evaluation_step: float | None = None
        self.length: float | None = None  # of an episode

    def seconds(self, progress: Progress, now: float) -> float | None:
        """Must hear of every report. None until there is a rate."""
        plan, report = self.plan, progress.report
        assert plan.steps
        if report.evaluations and progress is not self.first:
            lengths = report.evaluations["length"]
            # The latest one alone is timed, since compiling may have held up those before.
            seconds = max(0.0, now - progress.train_seconds - self.other_seconds)
            self.per_evaluation_step = seconds / (lengths * report.evaluations["episodes"]).mean()
            self.length = lengths.mean()
        elif report.episodes and self.per_evaluation_step is None:
            self.length = report.episodes["length"].mean()
        if progress.at_pause:
            self.other_seconds = now - progress.train_seconds
        if progress.step <= self.first.step:
            return None
        training = progress.train_seconds - self.first.train_seconds
        per_step = training / (progress.step - self.first.step)
        if (per_evaluation_step := self.per_evaluation_step) is None:
            # A real env's steps cost the same in both, and a compiled one's next to nothing.
            per_evaluation_step = per_step if plan.eval_share else 0.0
        period = plan.evaluation_period()
        to_come = max(0, (plan.steps - 1) // period - progress.step // period) if period else 0
        evaluating = to_come * self._steps(final=False) + self._steps(final=True)
        steps_left = max(0, plan.steps - progress.step)
        return float(steps_left * per_step + evaluating * per_evaluation_step)

    def _steps(self, final: bool) -> float:
        allowance = self.plan.allowance(final)
        if self.length is None:
            return allowance.steps if allowance and self.plan.eval_episodes else 0.0
        whole = self.plan.eval_episodes * self.length
        if allowance is None:
            return whole
        return min(whole, max(allowance.steps + self.length / 2, allowance.episodes * self.length))
