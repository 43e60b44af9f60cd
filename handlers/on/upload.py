"""A run arrives: from the CI job itself, or later in an artifact."""

from dataclasses import dataclass, replace

from flakewarden.checks.bodies.body import Body
from flakewarden.checks.intake.origins import Witness
from flakewarden.checks.intake.uploads import read_upload
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Owned, Receipt
from flakewarden.checks.verdict import judge
from flakewarden.handlers.facts.gathering import gather, subject_of_run
from flakewarden.handlers.ports.events import RunRecorded
from flakewarden.handlers.ports.github import GitHubError
from flakewarden.handlers.tracking.placing import placed, record_witnessed
from flakewarden.handlers.tracking.unconfirmed import settle
from flakewarden.handlers.warden import Warden


@dataclass(frozen=True)
class StoredUpload:
    """What is kept of a stored upload, which may be too large to hold while GitHub is asked."""

    receipt: Receipt  # with no lease yet
    failing: frozenset[str]


def store(
    warden: Warden, body: Body, witness: Witness | None, *, is_live: bool = True
) -> StoredUpload:
    """Records an upload as a run, and asks GitHub nothing.

    With no witness, the upload came with the repository's own token.
    """
    with body.room():
        upload = read_upload(body.read())
        notes = []
        if witness is None:
            run, new = warden.ledger.record(upload, fork=False, now=warden.now)
        else:
            if is_live:  # which attempt this is, the token knows better than the CI job
                upload = replace(upload, ci=replace(upload.ci, attempt=witness.attempt))
            run, new = record_witnessed(warden, upload, witness)
            notes += [_origin_note(witness)] if witness.denies(upload.origin) else []
        failing = frozenset(failure.test for failure in upload.failures)
    return StoredUpload(Receipt(run=run.id, new=new, notes=tuple(notes)), failing)


def _origin_note(witness: Witness) -> str:
    own = f"pull request {witness.pull}" if witness.pull else witness.branch or witness.commit
    return f"this job was started for {own}, and its results count for nothing else"


def receipt(warden: Warden, stored: StoredUpload) -> Receipt:
    """The answer to an upload, with the leases that cover its failures.

    The run is stored by now, so what goes wrong here only withholds the leases.
    """
    answer, failing = stored.receipt, stored.failing
    try:
        run = placed(warden, answer.run)
        found = run and subject_of_run(warden, run)
        verdict = found and judge(gather(warden, *found))
    except (GitHubError, UnknownCommit) as error:
        return without_leases(answer, f"GitHub cannot be read: {error}")
    if not run or not verdict:
        return answer
    owned = tuple(
        Owned(test=test, owner=suspect.lease.owner, expires_on=str(suspect.lease.expires_on))
        for suspect in verdict.owned_in(run)
        for suite, test in (suspect.history.identity, *suspect.history.earlier)
        if suspect.lease and suite == run.suite and test in failing
    )
    if {one.test for one in owned} == failing and not run.problems:
        warden.ledger.runs.forgive(run)
    notes = [f"{path} cannot be read: {cause}" for path, cause in verdict.gate.broken.items()]
    notes += [
        f"the lease of {suspect.name} does not cover this run: see the flakewarden check"
        for suspect in verdict.suspects
        if suspect.lease and suspect.history.identity.test in failing - {o.test for o in owned}
    ]
    return replace(answer, owned=owned, notes=(*answer.notes, *notes))


def without_leases(answer: Receipt, cause: str) -> Receipt:
    return replace(answer, notes=(*answer.notes, f"no lease applies, as {cause}"))


def on_run(warden: Warden, event: RunRecorded) -> None:
    follow_up_run(warden, event.run)


def follow_up_run(warden: Warden, id: int) -> None:
    """Confirms a stored run's place, settles earlier failures, and makes its checks due."""
    if run := placed(warden, id):
        _follow_up(warden, run)


def _follow_up(warden: Warden, run: Run) -> None:
    ledger = warden.ledger
    settle(warden, run)
    holders = ledger.holders([run.origin.head, run.tree]).values()
    numbers = {number for held in holders for number in held}
    for state in warden.pulls.some(numbers | {run.origin.pull or 0}):
        if state.pull.state == "open":
            warden.judge_pull_soon(state)
    warden.judge_soon(run.origin.head)
    warden.judge_branches_soon()
