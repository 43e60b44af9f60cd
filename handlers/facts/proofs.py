"""The looks that a judgement counts, and the accepted ones among them."""

from dataclasses import replace

from flakewarden.checks.attempts import ATTEMPTS_PATH, Bundle, read_bundle
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.files import Gate, read_gate
from flakewarden.checks.jobs.counting import LookRecord
from flakewarden.checks.jobs.looks import Look
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.signatures import MASKING
from flakewarden.handlers.ports.github import Refused
from flakewarden.handlers.tracking.landings import with_landings
from flakewarden.handlers.warden import Warden


def look_record(warden: Warden, subject: Subject, gate: Gate, *, claimed: bool) -> LookRecord:
    looks = [_signed_anew(warden, look) for look in warden.looks.all()]
    record = LookRecord(sorted(looks, key=lambda look: look.dispatch.requested_at))
    if not claimed and not gate.policy.trust_committed_attempts:
        return record
    return replace(record, committed=committed(warden, gate, subject.base, subject.head))


def committed(warden: Warden, gate: Gate, *commits: str) -> Bundle:
    """Their union, so that a pull request cannot delete a look. Counting needs no evidence."""
    git, whole = warden.remote, gate.policy.trust_committed_attempts
    listed = [item for commit in commits for item in git.files(commit, ATTEMPTS_PATH).items()]
    names = {path.removeprefix(f"{ATTEMPTS_PATH}/"): blob for path, blob in reversed(listed)}
    return read_bundle({n: git.blob(blob) for n, blob in names.items() if whole or "/" not in n})


def proofs_of(warden: Warden, record: LookRecord, gate: Gate) -> list[Proof]:
    proofs = [look.proof for look in record.looks if look.proof]
    if record.committed.attempts:
        trusted = record.committed_proofs(gate, warden.ledger.runs.suites())
        proofs += [proof for proof in trusted if _was_pushed(warden, proof)]
    return with_landings(warden, proofs)


def _was_pushed(warden: Warden, proof: Proof) -> bool:
    """An attempt made on a laptop may be about bytes that GitHub never saw."""
    try:
        for blob in {blob for cause in proof.causes for blob in (cause.parent, cause.fix) if blob}:
            warden.remote.blob(blob)
    except Refused as error:
        if error.status not in (404, 422):
            raise
        return False
    return True


def _signed_anew(warden: Warden, look: Look) -> Look:
    outcome = look.outcome
    if not outcome or not outcome.accepted or outcome.masking == MASKING:
        return look
    files = warden.ledger.attempt_files(outcome.digest)
    return look.reported(outcome.digest, files, read_gate(warden.remote, look.gate).policy)
