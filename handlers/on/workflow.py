"""News of GitHub Actions runs: which are still going, and what they left behind."""

from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.suspects.attendance import Attendance
from flakewarden.checks.suspects.expected_reports import GATED_EVENTS, WorkflowStats
from flakewarden.handlers.facts.attendance import attendance_of
from flakewarden.handlers.jobs import dispatching, repairing
from flakewarden.handlers.on import outboxes
from flakewarden.handlers.ports.events import WorkflowChanged
from flakewarden.handlers.ports.github import GitHubError
from flakewarden.handlers.ports.records import Head, key_of
from flakewarden.handlers.ports.setbacks import USUAL_LAG
from flakewarden.handlers.warden import Warden


def on_workflow(warden: Warden, event: WorkflowChanged) -> None:
    run = None
    if event.completed or event.dispatched:
        run = warden.remote.workflow_run(event.run, event.attempt)
        if run is None or (event.completed and not run.conclusion):
            warden.doubt(f"workflow run {event.run} is not as far as its webhook says")
        if run and event.dispatched and dispatching.on_run(warden, run):
            repairing.move_on(warden)
            return
        if run:
            _note(warden, run, again=bool(warden.waited) and _lacks_report(warden, run))
            outboxes.recover(warden, run)
    warden.judge_soon(event.head)
    if run and _lacks_report(warden, run):
        warden.doubt(f"workflow run {run.id} lists too few results among its artifacts", USUAL_LAG)


def _lacks_report(warden: Warden, run: WorkflowRun) -> bool:
    """Whether this attempt ran to its end, and a report that it should have left has not come."""
    known = {(one.run, one.attempt): one for one in warden.head(run.head).attendance}
    its = known.get((run.id, run.attempt))
    if its is None or its.expired or run.conclusion not in ("success", "failure"):
        return False
    ran = [job for job in its.jobs if job.fate not in ("skipped", "blocked")]
    reports = [one.ci for one in warden.ledger.runs.on(run.head) if one.is_of_run(run)]
    if any(one.attempt == run.attempt for one in reports):
        came = {one.job for one in reports}
        return "" not in came and any(job.owes_report and job.key not in came for job in ran)
    stats = (one for one in warden.workflow_stats.all() if one.workflow == run.workflow)
    return bool(ran) if its.jobs else any(one.usual for one in stats)


def read_attempts(warden: Warden, commit: str) -> None:
    """Asks GitHub for the commit's workflow runs, as the event that ends a wait may never come."""
    ended = {(run.id, run.attempt) for run in warden.head(commit).attempts if run.conclusion}
    for last in warden.remote.workflow_runs(commit):
        outboxes.note_last(warden, last)
        if last.event in GATED_EVENTS:
            for number in range(1, last.attempt):
                if (last.id, number) not in ended:
                    _note(warden, warden.remote.workflow_run(last.id, number) or last)
            _note(warden, last)
        with suppress(GitHubError):  # the check says so, and the next judgement asks again
            outboxes.recover(warden, last)
    with suppress(GitHubError):
        outboxes.recover_earlier_heads(warden, commit)


def _note(warden: Warden, run: WorkflowRun, *, again: bool = False) -> None:
    """Records a workflow run's attempt and, once it has ended, the uploads in its artifacts."""
    if not again and _is_noted(warden.head(run.head), run):
        return
    is_on_record = run.ended and run in warden.head(run.head).attempts and not again
    if run.ended and not is_on_record:
        outboxes.collect(warden, run)
    if run.event not in GATED_EVENTS:
        return
    head = warden.head(run.head)
    known = {(one.run, one.attempt): one for one in head.attendance}
    key = run.id, run.attempt
    known[key] = attendance_of(warden, run, known.get(key))
    if is_on_record:  # it was judged without its jobs, which may now excuse it and never accuse it
        jobs = tuple(replace(job, certain=False) for job in known[key].jobs)
        known[key] = replace(known[key], jobs=jobs)
    if run.ended:
        _learn(warden, run, known[key])
    attempts = {(one.id, one.attempt): one for one in (*head.attempts, run)}
    in_order = tuple(attempts[key] for key in sorted(attempts))
    warden.heads.put(replace(head, attempts=in_order, attendance=tuple(known.values())))


def _is_noted(head: Head, run: WorkflowRun) -> bool:
    """Whether this reading adds nothing. While a run waits, its jobs move on and it does not."""
    if (run.id, run.attempt) not in {(one.run, one.attempt) for one in head.attendance}:
        return False
    its = (one for one in head.attempts if (one.id, one.attempt) == (run.id, run.attempt))
    return any((one == run and not run.waiting) or (one.ended and not run.ended) for one in its)


def _learn(warden: Warden, run: WorkflowRun, attendance: Attendance) -> None:
    """Notes whether the workflow reported this time, and from which jobs."""
    reports = [one for one in warden.ledger.runs.on(run.head) if one.is_of_run(run)]
    stats = WorkflowStats(run.workflow, run.event)
    stats = warden.workflow_stats.get(key_of(stats)) or stats
    if (changed := stats.after(run, reports, attendance)) != stats:
        warden.workflow_stats.put(changed)
        if changed.usual != stats.usual:  # other commits may lack its report
            warden.judge_branches_soon()
