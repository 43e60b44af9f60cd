"""The policy, leases and decisions that one commit holds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TypeVar

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import DECISIONS_PATH, Decision, read_decisions
from flakewarden.checks.gate.leases import LEASES_PATH, Lease, read_leases
from flakewarden.checks.gate.policy import POLICY_PATH, Policy, read_policy
from flakewarden.checks.repository.git import Git, read_file

GATE_PATHS = (POLICY_PATH, LEASES_PATH, DECISIONS_PATH)

_Read = TypeVar("_Read")


@dataclass(frozen=True, kw_only=True)
class Gate:
    """The policy, leases and decisions that a check is judged by."""

    policy: Policy = field(default_factory=Policy)
    leases: tuple[Lease, ...] = ()
    decisions: tuple[Decision, ...] = ()
    # Path to cause, for each file that cannot be read. The default in its place loosens nothing.
    broken: dict[str, str] = field(default_factory=dict)

    @cached_property
    def rows(self) -> frozenset[Lease | Decision]:
        return frozenset((*self.leases, *self.decisions))

    def joined(self, other: "Gate") -> "Gate":
        """This gate with the other's rows too. Of two leases of one test, the later end holds."""
        rows = sorted((*self.leases, *other.leases), key=lambda lease: lease.expires_on)
        leases = {lease.test_id: lease for lease in rows}
        decisions = dict.fromkeys((*self.decisions, *other.decisions))
        return replace(self, leases=tuple(leases.values()), decisions=tuple(decisions))


def read_gate(git: Git, commit: str) -> Gate:
    return _parse(*(read_file(git, commit, path) for path in GATE_PATHS))


@lru_cache(maxsize=32)
def _parse(policy: bytes | None, leases: bytes | None, decisions: bytes | None) -> Gate:
    broken = {}

    def read(path: str, reader: Callable[[bytes | None], _Read], data: bytes | None) -> _Read:
        try:
            return reader(data)
        except BadInput as error:
            broken[path] = str(error)
            return reader(None)

    return Gate(
        policy=read(POLICY_PATH, read_policy, policy),
        leases=read(LEASES_PATH, read_leases, leases),
        decisions=read(DECISIONS_PATH, read_decisions, decisions),
        broken=broken,
    )
