"""The second-person rule: whose approval of a change counts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from flakewarden.checks.reasons import Reason, because
from flakewarden.checks.repository.github import Role


@dataclass(frozen=True, kw_only=True)
class Approval:
    """An approving review, or `/flake approve`."""

    login: str
    role: Role
    bot: bool = False
    head: str | None  # of the pull request when it was given; None if that is not known
    at: datetime


@dataclass(frozen=True, kw_only=True)
class Override:
    """A request, by `/flake override`, to let one head through a red check."""

    head: str
    requester: str
    reason: str
    at: datetime


@dataclass(frozen=True, kw_only=True)
class People:
    """Who approved a pull request, and who is too close to it to count as a second person."""

    approvals: tuple[Approval, ...] = ()  # oldest first
    involved: frozenset[str] = frozenset()  # the authors and requesters, in lower case
    sole_writer: str | None = None


@dataclass(frozen=True)
class Consent:
    """Whose approval counts for one change, or why nobody's does."""

    by: str | None = None
    own: bool = False  # a self-approval, which the policy allows
    refused: tuple[Reason, ...] = ()  # why each approval so far does not count


def consent(
    people: People,
    is_current: Callable[[Approval], bool],
    *,
    maintainer: bool,
    allow_own: bool,
) -> Consent:
    """Finds an approval that counts, and prefers a second person's.

    `is_current` says whether an approval was given after the thing last changed.
    """
    refused = {}
    counted = []
    for approval in people.approvals:
        own = approval.login.lower() in people.involved
        if approval.bot:
            fault = "approval-by-bot"
        elif approval.role not in ("write", "maintain"):
            fault = "approval-without-write"
        elif own and not allow_own:
            fault = "approval-by-self"
        elif maintainer and approval.role != "maintain":
            fault = "approval-needs-maintainer"
        elif not is_current(approval):
            fault = "approval-stale"
        else:
            counted.append(Consent(approval.login, own))
            continue
        refused[approval.login] = because(fault, login=approval.login)
    return min(counted, key=lambda one: one.own, default=Consent(refused=tuple(refused.values())))
