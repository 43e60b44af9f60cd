"""What makes a lease invalid."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from flakewarden.checks.gate.leases.file import Lease
from flakewarden.checks.gate.leases.terms import ADOPTION_TERMS
from flakewarden.checks.gate.leases.tickets import names_ticket
from flakewarden.checks.gate.policy import Policy

_MESSAGES = {
    "expired": "it expired on {expires_on} (UTC): fix the test, delete it, or renew the lease",
    "no-owner": "it has no owner: name the person or team who will fix the test",
    "waiver": "its reason reads as an agent's waiver ({phrase!r}): say why the test fails",
    "no-ticket": "its reason names no ticket: add an issue such as #123, or a tracker's key",
    "too-long": "it runs {days} days from {start}, and the policy allows {allowed}",
    "no-date": "a new row needs leased_on, the day on which it starts",
    "no-rate": 'a new row needs a measured failure_rate, such as {{"in_ci": "3/40"}}',
}
_NOBODY = {"", "none", "nobody", "null", "n a", "tbd", "todo", "unassigned", "unknown"}


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with a lease, as a code and the values for its message."""

    code: str
    parameters: dict[str, str | int] = field(default_factory=dict, hash=False)

    @property
    def message(self) -> str:
        return _MESSAGES[self.code].format_map(self.parameters)


def lease_problems(lease: Lease, policy: Policy, today: date) -> tuple[Problem, ...]:
    """What makes a lease invalid: nothing, for a live one. `today` is the date in UTC."""
    return (*_date_problems(lease, policy, today), *_wording_problems(lease, policy))


def new_row_problems(lease: Lease) -> tuple[Problem, ...]:
    """What a row needs when it is added, beyond being valid."""
    measured = any(not rate.endswith("/0") for rate in lease.failure_rate.values())
    needs = {"no-date": lease.leased_on, "no-rate": measured}
    return tuple(Problem(code) for code, met in needs.items() if not met)


def _date_problems(lease: Lease, policy: Policy, today: date) -> Iterator[Problem]:
    if lease.expires_on < today:
        yield Problem("expired", {"expires_on": lease.expires_on.isoformat()})
    # A missing or future start buys no time. East of UTC, though, it may be tomorrow already.
    start = lease.leased_on if lease.leased_on and (lease.leased_on - today).days <= 1 else today
    allowed = policy.lease_days * (ADOPTION_TERMS if lease.adopted and not lease.renewals else 1)
    if (days := (lease.expires_on - start).days) > allowed:
        yield Problem("too-long", {"days": days, "start": start.isoformat(), "allowed": allowed})


def _wording_problems(lease: Lease, policy: Policy) -> Iterator[Problem]:
    if _words(lease.owner) in _NOBODY:
        yield Problem("no-owner")
    reason = f" {_words(lease.reason)}"
    waivers = [p for p in policy.waiver_phrases if _words(p) and f" {_words(p)}" in reason]
    if waivers:
        yield Problem("waiver", {"phrase": waivers[0]})
    if not names_ticket(lease.reason, policy):
        yield Problem("no-ticket")


@lru_cache(4096)  # every judgement asks again, for each lease and each waiver phrase
def _words(text: str) -> str:
    """The text without case, punctuation and possessives, which do not change what was said."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", text.casefold())))
