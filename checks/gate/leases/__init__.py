"""Leases: their file, how long they may run, and what makes one invalid."""

from flakewarden.checks.gate.leases.file import (
    LEASES_PATH,
    Lease,
    read_leases,
    write_lease,
    write_leases,
)
from flakewarden.checks.gate.leases.problems import Problem, lease_problems, new_row_problems
from flakewarden.checks.gate.leases.terms import ADOPTION_TERMS, lease_end
from flakewarden.checks.gate.leases.tickets import names_ticket, ticket_issue

__all__ = [
    "ADOPTION_TERMS",
    "LEASES_PATH",
    "Lease",
    "Problem",
    "lease_end",
    "lease_problems",
    "names_ticket",
    "new_row_problems",
    "read_leases",
    "ticket_issue",
    "write_lease",
    "write_leases",
]
