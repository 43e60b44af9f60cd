"""Reads the policy file."""

import re

from pydantic import TypeAdapter

from flakewarden.checks.gate.policy.model import POLICY_PATH, USUAL_LEASE_DAYS, Policy
from flakewarden.checks.text.documents import decode, refusal
from flakewarden.checks.text.toml import line_of, read_toml

MAX_BYTES = 100_000


def read_policy(data: bytes | None) -> Policy:
    """The policy in these bytes. No file, or an empty one, gives the defaults."""
    text = decode(POLICY_PATH, data or b"", "utf-8-sig", MAX_BYTES)
    policy = read_toml(POLICY_PATH, text, TypeAdapter(Policy))
    if policy.lease_days > USUAL_LEASE_DAYS and not _names_incident(policy):
        raise refusal(
            POLICY_PATH,
            line_of(text, ("lease_days",)),
            f"'lease_days' above {USUAL_LEASE_DAYS} needs 'lease_days_incident' beside it, "
            "with a link to the incident that calls for longer leases",
        )
    return policy


def _names_incident(policy: Policy) -> bool:
    incident = policy.lease_days_incident or ""
    return any(re.search(link, incident) for link in (r"https?://\S|#\d", policy.ticket_pattern))
