"""Which leases and decisions a subject is judged by."""

from flakewarden.checks.gate.files import Gate, read_gate
from flakewarden.checks.repository.subject import Subject
from flakewarden.handlers.warden import Warden


def gate_of(warden: Warden, subject: Subject) -> Gate:
    """The base's gate, joined with the default branch's rows.

    A suspect concerns the whole repository, so those count everywhere.
    """
    own = read_gate(warden.remote, subject.base)
    return own if subject.branch == warden.repository.default_branch else own.joined(warden.gate())


def lease_marks(warden: Warden, subject: Subject, gate: Gate) -> dict[str, int]:
    """The newest run on record when each lease landed.

    Only the default branch's landings are on record. Other rows get the first failing run.
    """
    elsewhere = () if subject.branch == warden.repository.default_branch else gate.leases
    marks = {one.test_id: one.mark for one in warden.lease_states.all() if one.live}
    return {lease.test_id: 0 for lease in elsewhere} | marks
