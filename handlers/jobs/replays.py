"""Has a failing property replayed, without a command."""

from flakewarden.checks.jobs.surveys import Task
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import Falsified
from flakewarden.checks.verdict.properties import commit_to_replay
from flakewarden.handlers.jobs import surveying
from flakewarden.handlers.warden import Warden

_AT_ONCE = 5  # for one commit; a broken fixture can fail every property


def ask_for_replays(warden: Warden, facts: Facts, verdict: Verdict) -> bool:
    if not facts.has_runner or facts.fork:
        return False
    due = [one for one in verdict.falsified[:_AT_ONCE] if one.blocks and one.seed and not one.here]
    tasks = [(task_for(facts, one), failures_of(facts, one)) for one in due]
    asked = [
        surveying.ask(
            warden, facts, task, task.commit, task.tests, task.seed, purpose="property", about=about
        )
        for task, about in tasks
    ]
    return any(asked)


def task_for(facts: Facts, found: Falsified) -> Task:
    commit, tests = commit_to_replay(facts, found), (found.identity,)
    return Task(kind="replay", commit=commit, gate=facts.subject.base, tests=tests, seed=found.seed)


def failures_of(facts: Facts, found: Falsified) -> tuple[str, ...]:
    """The ids of CI's own failures, which a replay that disagrees makes indicting."""
    rows = (row for h in facts.histories if h.identity == found.identity for row in h.rows)
    return tuple(row.id for row in rows if found.run and row.run.id == found.run.id)
