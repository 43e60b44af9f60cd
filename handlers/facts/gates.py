"""Which leases and decisions a subject is judged by."""

from flakewarden.checks.gate.files import Gate, read_gate
from flakewarden.checks.repository.subject import Subject
from flakewarden.handlers.warden import Warden


def gate_of(warden: Warden, subject: Subject) -> Gate:
    """A suspect concerns the whole repository, so the default branch's rows count everywhere."""
    own = read_gate(warden.remote, subject.base)
    return own if subject.branch == warden.repository.default_branch else own.joined(warden.gate())


def lease_marks(warden: Warden, subject: Subject, gate: Gate) -> dict[str, int]:
    """Only the default branch's landings are on record. Other rows get the first failing run."""
    elsewhere = () if subject.branch == warden.repository.default_branch else gate.leases
    marks = {
        lease_state.test_id: lease_state.mark
        for lease_state in warden.lease_states.all()
        if lease_state.live
    }
    return {lease.test_id: 0 for lease in elsewhere} | marks
