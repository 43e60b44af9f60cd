"""What in a pull request lacks only a second person's approval."""

from typing import NamedTuple

from flakewarden.checks.gate.leases import Lease
from flakewarden.checks.verdict.model import Verdict


class Awaited(NamedTuple):
    kind: str  # that of a `GateChange`, or `fix`, `drift` or `override`
    test: str = ""
    owner: str = ""  # whom a lease names


def awaited_approvals(verdict: Verdict) -> list[Awaited]:
    found = [
        Awaited(
            ask.kind,
            (ask.row and ask.row.test_id) or "",
            ask.row.owner if isinstance(ask.row, Lease) else "",
        )
        for ask in verdict.asks
        if not (ask.granted or ask.problems)
    ]
    tests = [one.claim.test for one in verdict.claims if one.consent and not one.consent.by]
    if verdict.fix_consent and not verdict.fix_consent.by:
        found += [Awaited("fix", test) for test in tests or [""]]
    if verdict.drift_consent and not verdict.drift_consent.by:
        found.append(Awaited("drift"))
    if verdict.override and not verdict.override_consent.by:
        found.append(Awaited("override"))
    return found
