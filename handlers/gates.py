"""Which leases and decisions a subject is judged by."""

from checks.gate import Gate, read_gate
from checks.subject import Subject
from handlers.warden import Warden


def gate_of(warden: Warden, subject: Subject) -> Gate:
    """A suspect concerns the whole repository, so the default branch's rows count everywhere."""
    own = read_gate(warden.remote, subject.base)
    return own if subject.branch == warden.repository.default_branch else own.joined(warden.gate())


def lease_marks(warden: Warden, subject: Subject, gate: Gate) -> dict[str, int]:
    """Only the default branch's landings are on record. Other rows get the first failing run."""
    elsewhere = () if subject.branch == warden.repository.default_branch else gate.leases
    marks = {term.test_id: term.mark for term in warden.terms.all() if term.live}
    return {lease.test_id: 0 for lease in elsewhere} | marks
