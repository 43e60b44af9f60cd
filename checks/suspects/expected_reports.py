"""Tells whether every workflow that reports tests has done so for this commit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.runs.history import Run
from flakewarden.checks.suspects.cells import unnamed_cells

GATED_EVENTS = ("push", "pull_request", "merge_group")
# GitHub says nothing of a workflow that a path filter keeps from starting, so we stop waiting.
START_GRACE = timedelta(minutes=2)
_REMEMBERED = 10


@dataclass(frozen=True)
class WorkflowStats:
    """Whether a workflow's latest runs for one kind of event reported, by run id."""

    workflow: str
    event: str
    reported: tuple[tuple[int, bool], ...] = ()

    @property
    def usual(self) -> bool:
        """Whether at least half of its latest runs reported, so that a report is expected."""
        return 2 * sum(reported for _, reported in self.reported) >= max(len(self.reported), 1)

    def after(self, finished: WorkflowRun, *, reported: bool) -> "WorkflowStats":
        """These stats with one more finished run."""
        # A crash or a fork's missing artifact says nothing of what the workflow is meant to do.
        if not reported and (finished.conclusion != "success" or finished.fork):
            return self
        latest = sorted({**dict(self.reported), finished.id: reported}.items())
        return replace(self, reported=tuple(latest[-_REMEMBERED:]))


@dataclass(frozen=True)
class Reporting:
    """How a commit's reports stand: what is awaited, what is wrong, and what is worth a note."""

    awaited: tuple[Reason, ...] = ()
    faults: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()


def judge_reporting(
    attempts: Sequence[WorkflowRun],
    runs: Sequence[Run],
    stats: Iterable[WorkflowStats],
    policy: Policy,
    *,
    waited: timedelta,
) -> Reporting:
    """Holds the reports that came against the workflows that should have sent one."""
    usual = {(one.workflow, one.event) for one in stats if one.usual}
    if policy.workflows is not None:
        named = [f".github/workflows/{name.rpartition('/')[2]}" for name in policy.workflows]
        usual = {(workflow, event) for workflow in named for event in GATED_EVENTS}
    known = {workflow for workflow, _ in usual}
    awaited, faults, notes = [], [], []
    for last in _last_attempts(attempts):
        reports = [run for run in runs if run.ci.run == str(last.id)]
        required = (last.workflow, last.event) in usual or (reports and policy.workflows is None)
        if last.conclusion is None and (reports or last.workflow in known):
            awaited.append(because("workflow-running", run=last))
        elif required and last.conclusion != "skipped" and not _is_covered(last, reports):
            faults.append(because("no-report", run=last))
        if required:
            notes += [because("gap", run=gap) for gap in _gaps(last, attempts, reports)]
    started = runs or any(attempt.workflow in known for attempt in attempts)
    if known and not started and waited < START_GRACE:
        awaited.append(because("ci-not-started"))
    if not awaited:
        faults += [because("vacuous", run=run) for run in _vacuous(runs)]
    return Reporting(tuple(awaited), tuple(faults), (*notes, *_notes_on(runs)))


def _notes_on(runs: Sequence[Run]) -> Iterator[Reason]:
    # A failure that has no subject indicts nothing, so only this keeps a re-run from hiding it.
    blameless = _latest(run for run in runs if run.problems and run.exit_code and not run.failed)
    latest = _latest(runs)
    for run in latest:
        if run.possible_retries:
            yield because("possible-retries", run=run)
        if run.problems:
            yield because("incomplete-run", run=run)
    complete = {_cell(run) for run in latest if not run.problems}
    yield from (because("incomplete-run", run=run) for run in blameless if _cell(run) in complete)
    yield from (because("unnamed-cells", run=run) for run in unnamed_cells(runs))


def _last_attempts(attempts: Iterable[WorkflowRun]) -> list[WorkflowRun]:
    """The last attempt of each workflow and event. A newer run, as on reopening, wins."""
    ordered = sorted(attempts, key=lambda run: (run.conclusion != "skipped", run.id, run.attempt))
    last = {(run.workflow, run.event): run for run in ordered if run.event in GATED_EVENTS}
    return list(last.values())


def _cell(run: Run) -> tuple[str, ...]:
    return run.ci.workflow, run.suite, run.variant, run.shard


def _latest(runs: Iterable[Run]) -> list[Run]:
    ordered = sorted(runs, key=lambda run: (run.ran_at, run.id))
    return list({_cell(run): run for run in ordered}.values())


def _is_covered(last: WorkflowRun, reports: Sequence[Run]) -> bool:
    if any(run.ci.attempt == last.attempt for run in reports):
        return True
    # "Re-run failed jobs" does not repeat the test jobs that passed.
    return bool(reports) and all(run.exit_code == 0 or run.forgiven for run in _latest(reports))


def _gaps(
    last: WorkflowRun, attempts: Iterable[WorkflowRun], reports: Sequence[Run]
) -> list[WorkflowRun]:
    """Earlier attempts that failed before some CI job of theirs had ever reported."""
    cells = {_cell(run) for run in reports}
    return [
        attempt
        for attempt in attempts
        if attempt.id == last.id
        and attempt.attempt < last.attempt
        and attempt.conclusion not in (None, "success", "skipped")
        and not set() < cells <= {_cell(r) for r in reports if r.ci.attempt <= attempt.attempt}
    ]


def _vacuous(runs: Iterable[Run]) -> list[Run]:
    """A run of each suite that passed and ran no test. One shard may be empty; all may not."""
    shards = defaultdict(list)
    for run in _latest(runs):
        shards[run.suite, run.variant].append(run)
    return [
        group[0]
        for group in shards.values()
        if not any(run.executed or run.listed or run.exit_code for run in group)
    ]
