"""The ticket that a lease's reason names."""

import re

from flakewarden.checks.gate.leases.file import Lease
from flakewarden.checks.gate.policy import Policy

_ISSUE = re.compile(
    r"""(?: https?://[^/\s]+/(?P<linked>[\w.-]+/[\w.-]+)/issues/
          | (?<![\w./-])(?P<named>[\w.-]+/[\w.-]+)\#
          | (?<![\w&/])\#
        )(?P<number>[1-9][0-9]{0,8})\b""",
    re.VERBOSE | re.IGNORECASE,
)


def names_ticket(reason: str, policy: Policy) -> bool:
    return bool(_ISSUE.search(reason) or re.search(policy.ticket_pattern, reason))


def ticket_issue(lease: Lease, repository_name: str) -> int | None:
    """The first issue of this repository (`owner/repo`) that the reason names."""
    for issue in _ISSUE.finditer(lease.reason):
        if (
            issue["linked"] or issue["named"] or repository_name
        ).lower() == repository_name.lower():
            return int(issue["number"])
    return None
