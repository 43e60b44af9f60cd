"""News of GitHub Actions runs: which are still going, and what they left behind."""

from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.repository.github import WorkflowRun
from flakewarden.checks.suspects.expected_reports import GATED_EVENTS, WorkflowStats
from flakewarden.handlers.jobs import dispatching
from flakewarden.handlers.on import outboxes
from flakewarden.handlers.ports.events import WorkflowChanged
from flakewarden.handlers.ports.github import GitHubError
from flakewarden.handlers.ports.records import key_of
from flakewarden.handlers.warden import Warden


def on_workflow(warden: Warden, event: WorkflowChanged) -> None:
    if event.completed or event.dispatched:
        run = warden.remote.workflow_run(event.run, event.attempt)
        if run and event.dispatched and dispatching.on_run(warden, run):
            return
        if run:
            _note(warden, run)
            outboxes.recover(warden, run)
    warden.judge_soon(event.head)


def read_attempts(warden: Warden, commit: str) -> None:
    """Asks GitHub for the commit's workflow runs, as the event that ends a wait may never come."""
    ended = {(run.id, run.attempt) for run in warden.head(commit).attempts if run.conclusion}
    for last in warden.remote.workflow_runs(commit):
        outboxes.note_last(warden, last)
        for number in range(1, last.attempt + 1) if last.event in GATED_EVENTS else ():
            if (last.id, number) not in ended:
                run = (
                    last if number == last.attempt else warden.remote.workflow_run(last.id, number)
                )
                _note(warden, run or last)
        with suppress(GitHubError):  # the check says so, and the next judgement asks again
            outboxes.recover(warden, last)


def _note(warden: Warden, run: WorkflowRun) -> None:
    """Records a workflow run's attempt and, once it has ended, the uploads in its artifacts."""
    if run in warden.head(run.head).attempts:
        return
    if run.conclusion:
        outboxes.collect(warden, run)
    if run.event not in GATED_EVENTS:
        return
    if run.conclusion:
        reported = any(one.ci.run == str(run.id) for one in warden.ledger.runs.on(run.head))
        stats = WorkflowStats(run.workflow, run.event)
        stats = warden.workflow_stats.get(key_of(stats)) or stats
        if (changed := stats.after(run, reported=reported)) != stats:
            warden.workflow_stats.put(changed)
            if changed.usual != stats.usual:  # other commits may lack its report
                warden.judge_branches_soon()
    head = warden.head(run.head)
    attempts = {(one.id, one.attempt): one for one in (*head.attempts, run)}
    warden.heads.put(replace(head, attempts=tuple(attempts[key] for key in sorted(attempts))))
