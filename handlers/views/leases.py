"""Expiry issues, and the App's own pull requests."""

from collections.abc import Sequence

from checks.amendments import Amendment
from checks.leases import Lease, ticket_issue
from checks.quoting import defanged
from checks.surveys import Survey, diagnosed, is_about
from checks.verdict import Suspect
from handlers.records import Term
from handlers.views.check import WARNING_DAYS, fitted
from handlers.views.markdown import clipped, say
from handlers.views.surveys import advice
from handlers.warden import Warden, digest

_SCHEDULED_SHOWN = 5
_NAME_CHARS = 150  # a title may have 256


def marker(term: Term) -> str:
    return f"<!-- flakewarden lease {digest(term.test_id, term.round)} -->"


def proposed_issue(test: str) -> tuple[str, str]:
    return f"Flaky test: {_titled(test)}", str(say("leases", "proposed", test=test))


def expiry_issue(
    warden: Warden, term: Term, lease: Lease, suspects: Sequence[Suspect], surveys: Sequence[Survey]
) -> tuple[str, str]:
    left = (lease.expires_on - warden.today).days
    if suspects and all(suspect.spent for suspect in suspects):
        stage, title = "spent", "Lease spent"
    elif left < 0:
        stage, title = "expired", "Lease expired"
    elif left <= WARNING_DAYS:
        stage, title = "warning", f"Lease ends on {lease.expires_on}"
    else:
        stage, title = "live", f"Flaky test, leased until {lease.expires_on}"
    ticket = ticket_issue(lease, warden.repository.name)
    moved = len(suspects) == 1 and suspects[0].history.earlier
    test = suspects[0].name if moved else lease.test_id
    diagnoses = (diagnosed(surveys, one.history.identity) for one in suspects)
    body = say(
        "leases",
        "issue",
        stage=stage,
        lease=lease,
        name=test,
        term=term,
        ticket=None if ticket == term.issue else ticket,
        first=next((one.standing[0] for one in suspects if one.standing), None),
        trailers=advice(test, next(filter(None, diagnoses), None))["trailers"],
        scheduled=_scheduled(suspects, surveys)[-_SCHEDULED_SHOWN:],
        escalated=lease.renewals >= warden.gate().policy.max_renewals,
    )
    return f"{title}: {_titled(test)}", f"{body!s}\n\n{marker(term)}"


def _scheduled(suspects: Sequence[Suspect], surveys: Sequence[Survey]) -> list[str]:
    return [
        say("surveys", "scheduled", survey=survey, found=dict(survey.measured()).get(test))
        for survey in surveys
        if survey.purpose == "schedule" and not survey.dispatch.is_open
        for test in survey.task.tests
        if any(is_about(test, suspect.history) for suspect in suspects)
    ]


def ended_issue(term: Term) -> tuple[str, str]:
    body = say("leases", "ended", term=term)
    return f"Not leased: {_titled(term.test_id)}", f"{body!s}\n\n{marker(term)}"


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
