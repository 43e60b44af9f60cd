"""Has a failing property replayed, without a command."""

from checks.surveys import Task
from checks.verdict import Case, Verdict
from checks.verdict.model import Falsified
from checks.verdict.properties import commit_to_replay
from handlers import surveying
from handlers.warden import Warden

_AT_ONCE = 5  # for one commit; a broken fixture can fail every property


def ask_for_replays(warden: Warden, case: Case, verdict: Verdict) -> bool:
    if not case.has_runner or case.fork:
        return False
    due = [one for one in verdict.falsified[:_AT_ONCE] if one.blocks and one.seed and not one.here]
    tasks = [(task_for(case, one), failures_of(case, one)) for one in due]
    asked = [
        surveying.ask(
            warden, case, task, task.commit, task.tests, task.seed, purpose="property", about=about
        )
        for task, about in tasks
    ]
    return any(asked)


def task_for(case: Case, found: Falsified) -> Task:
    commit, tests = commit_to_replay(case, found), (found.identity,)
    return Task(kind="replay", commit=commit, gate=case.subject.base, tests=tests, seed=found.seed)


def failures_of(case: Case, found: Falsified) -> tuple[str, ...]:
    """The ids of CI's own failures, which a replay that disagrees makes indicting."""
    rows = (row for h in case.histories if h.identity == found.identity for row in h.rows)
    return tuple(row.id for row in rows if found.run and row.run.id == found.run.id)
