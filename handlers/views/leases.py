"""Expiry issues, and the App's own pull requests."""

from collections import defaultdict
from collections.abc import Sequence

from flakewarden.checks.diagnosis import Measurement
from flakewarden.checks.gate.amendments import Amendment
from flakewarden.checks.gate.leases import Lease, ticket_issue
from flakewarden.checks.gate.policy import Policy
from flakewarden.checks.jobs.surveys import Survey, diagnosed
from flakewarden.checks.text.quoting import defanged
from flakewarden.checks.verdict import Suspect
from flakewarden.handlers.digests import digest
from flakewarden.handlers.ports.records import LeaseState
from flakewarden.handlers.views.check import WARNING_DAYS, fitted
from flakewarden.handlers.views.markdown import clipped, say
from flakewarden.handlers.views.surveys import advice
from flakewarden.handlers.warden import Warden

_SCHEDULED_SHOWN = 5
_NAME_CHARS = 150  # a title may have 256


def marker(lease_state: LeaseState) -> str:
    return f"<!-- flakewarden lease {digest(lease_state.test_id, lease_state.round)} -->"


def proposed_issue(lease_state: LeaseState) -> tuple[str, str]:
    body = say("leases", "proposed", test=lease_state.test_id)
    return f"Flaky test: {_titled(lease_state.test_id)}", f"{body!s}{marker(lease_state)}"


class ExpiryIssues:
    def __init__(self, warden: Warden, policy: Policy, surveys: Sequence[Survey]) -> None:
        self._warden, self._policy = warden, policy
        self._scheduled: dict[str, list[tuple[Survey, Measurement | None]]] = defaultdict(list)
        for survey in surveys:
            if survey.purpose == "schedule" and not survey.dispatch.is_open:
                found = dict(survey.measured())
                for test in survey.task.tests:
                    self._scheduled[f"{test.suite}:{test.test}"].append((survey, found.get(test)))
        self._diagnosed = [survey for survey in surveys if survey.findings.diagnosis]

    def text(
        self, lease_state: LeaseState, lease: Lease, suspects: Sequence[Suspect]
    ) -> tuple[str, str]:
        left = (lease.expires_on - self._warden.today).days
        if suspects and all(suspect.spent for suspect in suspects):
            stage, title = "spent", "Lease spent"
        elif left < 0:
            stage, title = "expired", "Lease expired"
        elif left <= WARNING_DAYS:
            stage, title = "warning", f"Lease ends on {lease.expires_on}"
        else:
            stage, title = "live", f"Flaky test, leased until {lease.expires_on}"
        ticket = ticket_issue(lease, self._warden.repository.name)
        moved = len(suspects) == 1 and suspects[0].history.earlier
        test = suspects[0].name if moved else lease.test_id
        diagnoses = (diagnosed(self._diagnosed, one.history.identity) for one in suspects)
        body = say(
            "leases",
            "issue",
            stage=stage,
            lease=lease,
            name=test,
            lease_state=lease_state,
            ticket=None if ticket == lease_state.issue else ticket,
            first=next((one.standing[0] for one in suspects if one.standing), None),
            trailers=advice(test, next(filter(None, diagnoses), None))["trailers"],
            scheduled=self._latest_runs(suspects),
            escalated=lease.renewals >= self._policy.max_renewals,
        )
        return f"{title}: {_titled(test)}", f"{body!s}\n\n{marker(lease_state)}"

    def _latest_runs(self, suspects: Sequence[Suspect]) -> list[str]:
        names = dict.fromkeys(name for suspect in suspects for name in suspect.history.names)
        runs = [run for name in names for run in self._scheduled.get(name, ())]
        runs.sort(key=lambda run: run[0].dispatch.requested_at)
        return [
            say("surveys", "scheduled", survey=survey, found=found)
            for survey, found in runs[-_SCHEDULED_SHOWN:]
        ]


def ended_issue(lease_state: LeaseState) -> tuple[str, str]:
    body = say("leases", "ended", lease_state=lease_state)
    return f"Not leased: {_titled(lease_state.test_id)}", f"{body!s}\n\n{marker(lease_state)}"


def removal(tests: Sequence[str]) -> tuple[str, str]:
    title = titled("Remove the spent lease of", tests, "Remove {} spent leases")
    return title, pull_body(Amendment(released=frozenset(tests)), None)


def titled(one: str, tests: Sequence[str], many: str = "") -> str:
    """Also the commit's message."""
    return f"{one} {_titled(tests[0])}" if len(tests) == 1 else many.format(len(tests))


def pull_body(change: Amendment, requester: str | None) -> str:
    """A squash may make this a commit's message, where a code span protects nothing."""
    rows = [say("leases", "lease_row", lease=lease) for lease in change.leases]
    rows += [say("leases", "released_row", test=test) for test in sorted(change.released)]
    rows += [say("leases", "decision_row", decision=row) for row in change.decisions]
    needs = bool(change.leases or change.decisions)
    return fitted([say("leases", "pull", requester=requester, needs_approval=needs), *rows])


def _titled(test: str) -> str:
    return defanged(clipped(test, _NAME_CHARS))[:200]
