"""The tests that a pull request touches, and their screenings."""

from dataclasses import replace

from flakewarden.checks.screening.touched import may_hold_tests, touched_tests
from flakewarden.checks.verdict import Facts
from flakewarden.handlers.ports.records import PullState
from flakewarden.handlers.warden import Warden


def with_screenings(warden: Warden, facts: Facts, state: PullState | None) -> Facts:
    """Our own pull requests hold only patches that have been through a repair's trials."""
    subject = facts.subject
    if not state or state.pull.ours or not any(map(may_hold_tests, subject.paths)):
        return facts
    runs = [run for run in warden.ledger.runs.screenings(subject.head) if run.screening]
    runs = [run for run in runs if facts.fork or not run.fork]
    jobs = warden.jobs.screenings(state.pull.number) if facts.has_runner else ()
    if not (runs or jobs or (facts.has_runner and facts.gate.policy.screen.unasked)):
        return facts
    return replace(
        facts,
        touched=touched_tests(facts.git, subject.start, subject.head),
        screen_jobs=jobs,
        screen_runs=runs,
        head_age=warden.now - warden.head(subject.head).seen_at,
    )
