"""Expiry issues, and the App's own pull requests."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from flakewarden.checks.diagnosis import Measurement
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.leases import Lease, ticket_issue
from flakewarden.checks.gate.leases.terms import ends_soon
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.measure import MeasureJob
from flakewarden.checks.text.quoting import defanged
from flakewarden.checks.text.spans import clipped
from flakewarden.checks.verdict import Facts, Suspect
from flakewarden.handlers.digests import digest
from flakewarden.handlers.ports.records import LeaseState
from flakewarden.handlers.views.check import fitted
from flakewarden.handlers.views.jobs import advice
from flakewarden.handlers.views.markdown import say
from flakewarden.handlers.warden import Warden

_SCHEDULED_SHOWN = 5
_NAME_CHARS = 150  # a title may have 256


def marker(state: LeaseState) -> str:
    return f"<!-- flakewarden lease {digest(state.test_id, state.round)} -->"


def proposed_issue(state: LeaseState) -> tuple[str, str]:
    body = say("leases", "proposed", test=state.test_id)
    return f"Flaky test: {titled_test(state.test_id)}", f"{body!s}{marker(state)}"


class ExpiryIssues:
    """The title and the body of each lease's issue."""

    def __init__(self, warden: Warden, policy: Policy, facts: Facts) -> None:
        self._warden, self._policy, self._facts = warden, policy, facts

    def text(self, state: LeaseState, lease: Lease, suspects: Sequence[Suspect]) -> tuple[str, str]:
        left = (lease.expires_on - self._warden.today).days
        if suspects and all(suspect.spent for suspect in suspects):
            stage, title = "spent", "Lease spent"
        elif left < 0:
            stage, title = "expired", "Lease expired"
        elif ends_soon(lease.expires_on, self._warden.today):
            stage, title = "warning", f"Lease ends on {lease.expires_on}"
        else:
            stage, title = "live", f"Flaky test, leased until {lease.expires_on}"
        ticket = ticket_issue(lease, self._warden.repository.name)
        moved = len(suspects) == 1 and suspects[0].history.earlier
        test = suspects[0].name if moved else lease.test_id
        found = next(filter(None, (self._facts.finding(one.history) for one in suspects)), None)
        told = advice(test, found, self._warden.repository.url)
        body = say(
            "leases",
            "issue",
            stage=stage,
            lease=lease,
            name=test,
            lease_state=state,
            ticket=None if ticket == state.issue else ticket,
            first=next((one.standing[0] for one in suspects if one.standing), None),
            trailers=told["trailers"],
            cause=found and say("jobs", "cause", **told),
            has_runner=self._facts.has_runner,
            scheduled=self._latest_runs(suspects),
            escalated=lease.renewals >= self._policy.max_renewals,
        )
        return f"{title}: {titled_test(test)}", f"{body!s}\n\n{marker(state)}"

    def _latest_runs(self, suspects: Sequence[Suspect]) -> list[str]:
        names = dict.fromkeys(name for suspect in suspects for name in suspect.history.names)
        runs = [run for name in names for run in self._scheduled.get(name, ())]
        runs.sort(key=lambda run: run[0].dispatch.requested_at)
        return [
            say("jobs", "scheduled", job=job, found=found)
            for job, found in runs[-_SCHEDULED_SHOWN:]
        ]

    @cached_property
    def _scheduled(self) -> dict[str, list[tuple[MeasureJob, Measurement | None]]]:
        """The latest daily jobs, each of which runs every leased test, by the tests' names."""
        by_name, jobs = defaultdict(list), self._warden.jobs
        for job in jobs.ended(MeasureJob, purpose="schedule", newest=_SCHEDULED_SHOWN):
            found = dict(job.measured())
            for test in job.task.tests:
                by_name[f"{test.suite}:{test.test}"].append((job, found.get(test)))
        return by_name


def ended_issue(state: LeaseState) -> tuple[str, str]:
    body = say("leases", "ended", lease_state=state)
    return f"Not leased: {titled_test(state.test_id)}", f"{body!s}\n\n{marker(state)}"


def removal(tests: Sequence[str]) -> tuple[str, str]:
    title = titled("Remove the spent lease of", tests, "Remove {} spent leases")
    return title, pull_body(Amendment(released=frozenset(tests)), None)


def titled(one: str, tests: Sequence[str], many: str = "") -> str:
    """A pull request's title, which is also its commit's message."""
    return f"{one} {titled_test(tests[0])}" if len(tests) == 1 else many.format(len(tests))


def pull_body(change: Amendment, requester: str | None) -> str:
    """A pull request's body. In a squash's message, a code span would protect nothing."""
    rows = [say("leases", "lease_row", lease=lease) for lease in change.leases]
    rows += [say("leases", "released_row", test=test) for test in sorted(change.released)]
    rows += [say("leases", "decision_row", decision=row) for row in change.decisions]
    needs = bool(change.leases or change.decisions)
    return fitted([say("leases", "pull", requester=requester, needs_approval=needs), *rows])


def titled_test(test: str) -> str:
    return defanged(clipped(test, _NAME_CHARS))[:200]
