"""Has the suite checked when one fix is claimed for several suspects."""

from flakewarden.checks.jobs.suite import SuiteJob, SuiteTask
from flakewarden.checks.verdict import Facts, Verdict
from flakewarden.checks.verdict.model import SharedCause
from flakewarden.handlers.jobs.dispatching import ask
from flakewarden.handlers.jobs.handler import JobHandler
from flakewarden.handlers.warden import Warden


class SuiteHandler(JobHandler[SuiteJob]):
    def ask_if_due(self, warden: Warden, facts: Facts, verdict: Verdict) -> bool:
        due = [one for one in verdict.shared if one.fix and one.job is None]
        return sum(check_suite(warden, facts, one) for one in due) > 0


def check_suite(warden: Warden, facts: Facts, shared: SharedCause, *comment: int) -> bool:
    """Starts the check: once for a fix's bytes, and once for each command."""
    task = SuiteTask(commit=facts.subject.head, gate=facts.subject.base, tests=shared.tests)
    once_for = task.kind, shared.fix, *comment
    return ask(warden, facts, task, once_for=once_for, purpose="shared-cause", about=shared.fix)
