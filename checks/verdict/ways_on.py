"""What can be done about a red suspect. The check prints it, and the API gives it as data."""

from typing import Literal

from flakewarden.checks.verdict.facts import Facts
from flakewarden.checks.verdict.model import Suspect

Way = Literal["delete", "mend", "release", "close", "fix", "renew", "lease"]


def ways_on(facts: Facts, suspect: Suspect, *, has_issue: bool) -> list[Way]:
    """The ways, best first. `has_issue` says whether its lease has an expiry issue."""
    codes = {reason.code for reason in suspect.reasons}
    if codes & {"deleted", "gone"}:
        return ["delete"]
    if "new-message" in codes and not codes & {"new-location", "lease-invalid"}:
        return ["mend"]  # plain breakage
    if suspect.lease and not (suspect.uncovered or suspect.standing):
        return ["release"]
    first: list[Way] = ["close"] if suspect.beyond_fix else [] if suspect.addressed else ["fix"]
    # Without its fix here, the lease may be spent on the default branch, where its issue renews
    # nothing.
    is_unfixed = facts.subject.pull and codes & {"fix-reverted", "fix-absent"}
    renews = has_issue and "new-location" not in codes and not is_unfixed
    return [*first, "renew" if renews else "lease"]
