"""The jobs and attempts that a judgement counts, and the accepted ones among them."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from flakewarden.checks.attempts import ATTEMPTS_PATH, Bundle, read_bundle
from flakewarden.checks.attempts.renames import all_names
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.files import Gate, read_gate
from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.jobs.counting import LookRecord
from flakewarden.checks.jobs.model import Job
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.signatures import MASKING
from flakewarden.handlers.ports.github import Refused
from flakewarden.handlers.tracking.landings import with_landings
from flakewarden.handlers.warden import Warden


def jobs_for(warden: Warden, tests: Collection[str]) -> list[Job]:
    """The jobs that any verdict may turn on, and every look at these tests, oldest first."""
    moves = moves_on_record(warden) if tests else []
    names = [name for test in tests for name in all_names(test, moves)]
    jobs = {job.rank: job for job in (*warden.jobs.telling(), *warden.jobs.looks_at(names))}
    return [_signed_anew(warden, jobs[rank]) for rank in sorted(jobs)]


def keep_signed_anew(warden: Warden) -> None:
    """Stores the proofs under today's masking, so that no judgement has to verify them again."""
    for job in warden.jobs.telling():
        if (anew := _signed_anew(warden, job)) is not job:
            warden.jobs.put(anew)


def moves_on_record(warden: Warden) -> list[Move]:
    """Every move that a run has borne out, oldest first. Looks follow even one that never lands."""
    return [one.move for one in sorted(warden.moves.all(), key=lambda one: one.recorded_at)]


def committed(warden: Warden, gate: Gate, *commits: str) -> Bundle:
    """The attempts that these commits hold: their union, so that none can delete a look.

    Counting needs no evidence, so that is read only where the policy trusts the attempts.
    """
    git, whole = warden.remote, gate.policy.trust_committed_attempts
    listed = [item for commit in commits for item in git.files(commit, ATTEMPTS_PATH).items()]
    names = {path.removeprefix(f"{ATTEMPTS_PATH}/"): blob for path, blob in reversed(listed)}
    wanted = {name: blob for name, blob in names.items() if whole or "/" not in name}
    git.expect(wanted.values())
    return read_bundle({name: git.blob(blob) for name, blob in wanted.items()})


def proofs_of(warden: Warden, record: LookRecord, gate: Gate) -> list[Proof]:
    proofs = [look.proof for look in record.looks if look.proof]
    if record.committed.attempts:
        trusted = record.committed_proofs(gate, warden.ledger.runs.suites())
        proofs += [proof for proof in trusted if _was_pushed(warden, proof)]
    return _sharing_landings(with_landings(warden, proofs))


def _sharing_landings(proofs: list[Proof]) -> list[Proof]:
    """The proofs, where a later look at a fix has the pull request and landings of the first."""
    first: dict[object, Proof] = {}
    shared = []
    for proof in proofs:
        known = first.setdefault((proof.suite, proof.test, proof.fix, proof.causes), proof)
        shared.append(replace(proof, pull=known.pull, landings=proof.landings | known.landings))
    return shared


def _was_pushed(warden: Warden, proof: Proof) -> bool:
    """Whether GitHub has the proof's causes. An attempt made on a laptop may be about others."""
    try:
        for blob in {blob for cause in proof.causes for blob in (cause.parent, cause.fix) if blob}:
            warden.remote.blob(blob)
    except Refused as error:
        if error.status not in (404, 422):
            raise
        return False
    return True


def _signed_anew(warden: Warden, job: Job) -> Job:
    """An accepted look, verified again if its failures were signed under another masking."""
    if not isinstance(job, Look) or not (outcome := job.result):
        return job
    if not outcome.accepted or outcome.masking == MASKING:
        return job
    files = warden.ledger.attempt_files(outcome.digest)
    with suppress(UnknownCommit):
        anew = job.reported(outcome.digest, files, read_gate(warden.remote, job.task.gate).policy)
        if anew.proof and anew.result is not outcome:
            return anew
    return replace(job, result=replace(outcome, masking=MASKING))  # a proof stays one
