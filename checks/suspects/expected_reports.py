"""Tells whether every workflow that reports tests has done so for this commit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property

from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.runs.history import Run
from flakewarden.checks.suspects.attendance import Attendance
from flakewarden.checks.suspects.cells import unnamed_cells

GATED_EVENTS = ("push", "pull_request", "merge_group")
# GitHub says nothing of a workflow that a path filter keeps from starting, so we stop waiting.
START_GRACE = timedelta(minutes=2)
_REMEMBERED = 10
_SHORTEST_WAIT, _LONGEST_WAIT = timedelta(minutes=10), timedelta(days=1)
_APPROVAL_LAPSES = timedelta(days=30)  # GitHub then fails the run, or deletes it and tells nobody


@dataclass(frozen=True)
class WorkflowStats:
    """Whether a workflow's latest runs for one kind of event reported, by run id."""

    workflow: str
    event: str
    reported: tuple[tuple[int, bool], ...] = ()
    jobs: dict[str, int] = field(default_factory=dict)  # by key, the last run that each reported in

    @property
    def usual(self) -> bool:
        """Whether at least half of its latest runs reported, so that a report is expected."""
        return 2 * sum(reported for _, reported in self.reported) >= max(len(self.reported), 1)

    def after(
        self, finished: WorkflowRun, reports: Sequence[Run], attendance: Attendance
    ) -> "WorkflowStats":
        """These stats with one more finished run."""
        # A crash, a skip or a fork's missing artifact says nothing of what the workflow is for.
        skipped = any(job.fate == "skipped" for job in attendance.jobs)
        if not reports and (finished.conclusion != "success" or finished.fork or skipped):
            return self
        latest = sorted({**dict(self.reported), finished.id: bool(reports)}.items())[-_REMEMBERED:]
        keys = {run.ci.job for run in reports if run.ci.job and not finished.fork}
        jobs = self.jobs | {key: max(finished.id, self.jobs.get(key, 0)) for key in keys}
        kept = {key: run for key, run in jobs.items() if run >= latest[0][0]}
        return replace(self, reported=tuple(latest), jobs=kept)


@dataclass(frozen=True)
class Reporting:
    """How a commit's reports stand: what is awaited, what is wrong, and what is worth a note."""

    awaited: tuple[Reason, ...] = ()
    faults: tuple[Reason, ...] = ()
    notes: tuple[Reason, ...] = ()
    doubts: tuple[Reason, ...] = ()  # they block nothing, and rule out success
    untested: Reason | None = None  # why no test has a result on this commit, as does this
    again: datetime | None = None  # when to ask GitHub again, in case no event ends the wait


def judge_reporting(
    attempts: Sequence[WorkflowRun],
    runs: Sequence[Run],
    stats: Iterable[WorkflowStats],
    policy: Policy,
    *,
    now: datetime,
    waited: timedelta,
    attendance: Iterable[Attendance] = (),
    has_results: bool = True,
) -> Reporting:
    """Holds the reports that came against the workflows that should have sent one.

    `has_results` is whether the repository has any, on whatever commit.
    """
    usual = {(one.workflow, one.event) for one in stats if one.usual}
    learns = policy.workflows is None
    if policy.workflows is not None:
        named = [f".github/workflows/{name.rpartition('/')[2]}" for name in policy.workflows]
        usual = {(workflow, event) for workflow in named for event in GATED_EVENTS}
    known = {workflow for workflow, _ in usual}
    awaited, faults, notes, skips, waits = [], [], [], [], []
    for its in _by_workflow(attempts, runs, attendance):
        last, reports = its.last, its.reports(its.last)
        jobs = its.attendance(last).jobs
        set_up = learns and any(j.certain for j in jobs) and not its.attendance(last).may_predate
        required = (last.workflow, last.event) in usual or set_up or (learns and bool(reports))
        if not (last.ended or its.only_others_wait):
            if reports or last.workflow in known or (learns and jobs):
                if wait := its.wait(now):
                    waits.append(wait)
                    awaited.append(because(_wait_code(last), run=last))
                else:
                    faults.append(because("no-report", run=last, expired=True))
        elif required:
            faults += its.missing()
            notes += its.excused()
            skips += its.skips()
        elif learns and jobs:  # it is given the App's address, which may be for something else
            notes += its.missing()
            skips += its.skips()
        if required:
            notes += [because("gap", run=gap) for gap in its.gaps()]
    started = runs or awaited or any(attempt.workflow in known for attempt in attempts)
    if known and not started and waited < START_GRACE:
        waits.append(START_GRACE - waited)
        awaited.append(because("ci-not-started"))
    untested = None
    if not awaited:
        faults += [because("vacuous", run=run) for run in _vacuous(runs)]
        # A command that failed before its first test leaves a run, and no result.
        if not any(run.executed or run.listed or run.failed or not run.exit_code for run in runs):
            untested = _untested(skips, has_results=has_results)
    return Reporting(
        awaited=tuple(awaited),
        faults=tuple(faults),
        notes=(*notes, *(() if untested else skips), *_notes_on(runs)),
        untested=untested,
        again=now + min(waits) if waits else None,
    )


@dataclass(frozen=True)
class _Workflow:
    """One workflow's runs on the commit, for one kind of event."""

    attempts: Sequence[WorkflowRun]  # oldest first
    runs: Sequence[Run]
    known: Mapping[tuple[int, int], Attendance]

    def attendance(self, attempt: WorkflowRun) -> Attendance:
        unknown = Attendance(run=attempt.id, attempt=attempt.attempt)
        return self.known.get((attempt.id, attempt.attempt), unknown)

    def reports(self, attempt: WorkflowRun) -> list[Run]:
        """Those of all attempts of its run."""
        return [run for run in self.runs if run.is_of_run(attempt)]

    @cached_property
    def newest(self) -> WorkflowRun:
        """The last attempt of the newest run, but for runs in which every job was skipped."""
        return max(self._lasts, key=lambda one: (one.conclusion != "skipped", one.id))

    @cached_property
    def last(self) -> WorkflowRun:
        """The attempt that answers for the reports: the newest, unless it left the tests out."""
        if self.newest.conclusion != "cancelled" and not self._skipped(self.newest):
            return self.newest
        tried = (one for one in self._lasts if self.reports(one) or one.conclusion is None)
        return max(tried, key=lambda one: one.id, default=self.newest)

    @property
    def only_others_wait(self) -> bool:
        """Whether the tests are done with, and what awaits approval is a deployment or the like."""
        jobs = self.attendance(self.last).jobs
        done = bool(jobs) and all(job.fate in ("ran", "skipped") for job in jobs)
        return self.last.waiting and done and not self.missing()

    def wait(self, now: datetime) -> timedelta | None:
        """How long to leave GitHub alone, which grows while a person is awaited. None: for good."""
        held = now - (self.attendance(self.last).held_since or now)
        wait = min(max(held, _SHORTEST_WAIT), _LONGEST_WAIT, _APPROVAL_LAPSES - held)
        return wait if held < _APPROVAL_LAPSES else None

    def missing(self) -> list[Reason]:
        last, newest, reports = self.last, self.newest, self.reports(self.last)
        if failed := self._failed_before_skip:
            return [because("no-report", run=newest, failed=failed)]
        attendance = self.attendance(last)
        silent = [job for job in attendance.jobs if job.fate != "skipped"]
        if self._skipped(last):
            return []
        if _is_covered(last, reports):
            by_key = {job.key: [r for r in reports if r.ci.job == job.key] for job in silent}
            silent = [j for j in silent if j.owes_report and not _is_covered(last, by_key[j.key])]
            # A report that names no job may be any job's.
            if not silent or not all(run.ci.job for run in reports):
                return []
        why = {"expired": attendance.expired, "may_predate": attendance.may_predate}
        return [because("no-report", run=last, jobs=silent, **why)]

    def excused(self) -> list[Reason]:
        """The jobs that were allowed to fail, and did so with no report while others sent one."""
        last = self.last
        came = {run.ci.job for run in self.reports(last)}
        jobs = [j for j in self.attendance(last).jobs if j.fate == "excused" and j.key not in came]
        return [because("no-report", run=last, jobs=jobs, expired=False)] if jobs and came else []

    def skips(self) -> list[Reason]:
        last = self.last
        jobs = [job for job in self.attendance(last).jobs if job.fate == "skipped"]
        is_news = (jobs or self._skipped(last)) and not self._failed_before_skip
        return [because("jobs-skipped", run=last, jobs=jobs)] if is_news else []

    def gaps(self) -> list[WorkflowRun]:
        """Earlier attempts that failed before some CI job of theirs had ever reported."""
        last, reports = self.last, self.reports(self.last)
        cells = {_cell(run) for run in reports}
        return [
            attempt
            for attempt in self.attempts
            if attempt.id == last.id
            and attempt.attempt < last.attempt
            and attempt.ended
            and attempt.conclusion != "success"
            and not self._skipped(attempt)
            and not set() < cells <= {_cell(r) for r in reports if r.ci.attempt <= attempt.attempt}
        ]

    @property
    def _lasts(self) -> Iterable[WorkflowRun]:
        return {one.id: one for one in self.attempts}.values()

    def _skipped(self, attempt: WorkflowRun) -> bool:
        how = attempt.conclusion
        return how == "skipped" or self.attendance(attempt).all_skipped(succeeded=how == "success")

    @cached_property
    def _failed_before_skip(self) -> WorkflowRun | None:
        """A run in which a job reported a failure, and which the newest followed without it."""
        newest, lasts = self.newest, {str(one.id): one for one in self._lasts}
        left_out = {job.key for job in self.attendance(newest).jobs if job.fate == "skipped"}
        for run in standing_failures((run for run in self.runs if run.ci.run in lasts), newest):
            if self._skipped(newest) or run.ci.job in left_out:
                return lasts[run.ci.run]
        return None


def standing_failures(reports: Iterable[Run], attempt: WorkflowRun) -> list[Run]:
    """The reports from before this attempt that failed, and are their CI jobs' last word."""
    ordered = sorted(reports, key=lambda run: (run.ran_at, run.id))
    return [
        run
        for run in {(run.ci.job, _cell(run)): run for run in ordered}.values()
        if run.failed_its_job and not run.is_of_attempt(attempt)
    ]


def _by_workflow(
    attempts: Iterable[WorkflowRun], runs: Sequence[Run], attendance: Iterable[Attendance]
) -> list[_Workflow]:
    known, found = {(one.run, one.attempt): one for one in attendance}, defaultdict(list)
    for attempt in sorted(attempts, key=lambda one: (one.id, one.attempt)):
        if attempt.event in GATED_EVENTS:
            found[attempt.workflow, attempt.event].append(attempt)
    return [_Workflow(its, runs, known) for its in found.values()]


def _wait_code(run: WorkflowRun) -> str:
    return "awaits-approval" if run.held else "workflow-running"


def _untested(skips: Sequence[Reason], *, has_results: bool) -> Reason:
    if skips:
        return because("tests-skipped", skips=skips)
    return because("not-reported" if has_results else "no-results")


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


def _cell(run: Run) -> tuple[str, ...]:
    return run.ci.workflow, run.suite, run.variant, run.shard


def _latest(runs: Iterable[Run]) -> list[Run]:
    ordered = sorted(runs, key=lambda run: (run.ran_at, run.id))
    return list({_cell(run): run for run in ordered}.values())


def _is_covered(last: WorkflowRun, reports: Sequence[Run]) -> bool:
    if any(run.ci.attempt == last.attempt for run in reports):
        return True
    # "Re-run failed jobs" does not repeat the test jobs that passed.
    return bool(reports) and not any(run.failed_its_job for run in _latest(reports))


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
