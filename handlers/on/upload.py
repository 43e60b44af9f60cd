"""A run arrives: from the CI job itself, or later from its artifact or its log."""

from contextlib import suppress
from dataclasses import dataclass, replace

from flakewarden.checks.bodies.body import Body
from flakewarden.checks.errors import BadInput
from flakewarden.checks.hunting.sending import read_screening
from flakewarden.checks.intake.origins import Witness
from flakewarden.checks.intake.uploads import read_upload
from flakewarden.checks.repository.git import UnknownCommit
from flakewarden.checks.runs.history import Message, Run
from flakewarden.checks.runs.lanes import branch_lane
from flakewarden.checks.runs.upload import Origin, Owned, Receipt, Upload
from flakewarden.checks.signatures import has_text, sign, wording_of
from flakewarden.checks.suspects.inventory import left_out
from flakewarden.checks.verdict import Suspect, judge
from flakewarden.checks.verdict.triage import triage
from flakewarden.handlers.facts.gathering import gather, subject_of_run
from flakewarden.handlers.facts.judging import judge_for_receipt
from flakewarden.handlers.ports.events import RunRecorded
from flakewarden.handlers.ports.github import GitHubError
from flakewarden.handlers.tracking.placing import placed, record_witnessed
from flakewarden.handlers.tracking.unconfirmed import settle
from flakewarden.handlers.views.check import links_of
from flakewarden.handlers.warden import Warden

_RUNS_LOOKED_BACK = 200


@dataclass(frozen=True)
class StoredUpload:
    """What is kept of a stored upload, which may be too large to hold while GitHub is asked."""

    receipt: Receipt  # with no lease yet
    failing: frozenset[str]
    failed: frozenset[str]  # those of them that passed on no retry
    forgivable: bool


@dataclass(frozen=True)
class Question:
    """What is kept of the failures so far, which a hook asks about."""

    commit: str
    origin: Origin
    suite: str
    said: dict[str, set[Message]]  # by test


class OfALaterAttempt(Exception):
    """An upload names a later attempt of its workflow run than the one that we know of."""


def store(warden: Warden, body: Body, witness: Witness | None) -> StoredUpload:
    """Records an upload as a run, and asks GitHub nothing.

    With no witness, the upload came with the repository's own token.
    """
    with body.room():
        upload = _read(body)
        notes = []
        if witness is None:
            run, new = warden.ledger.record(upload, fork=False, now=warden.now)
        else:
            # Which attempt this is, the token knows better than the CI job.
            upload = replace(upload, ci=replace(upload.ci, attempt=witness.attempt))
            run, new = record_witnessed(warden, upload, witness)
            notes += [_origin_note(witness)] if witness.denies(upload.origin) else []
        failing = frozenset(failure.test for failure in upload.failures)
        failed = frozenset(failure.test for failure in upload.failures if not failure.retried)
    return StoredUpload(
        Receipt(run=run.id, new=new, notes=tuple(notes)), failing, failed, upload.forgivable
    )


def store_left(warden: Warden, body: Body, witness: Witness, *, is_last: bool) -> Receipt:
    """Records an upload that a CI job left behind. `is_last` says that no later attempt exists."""
    with body.room():
        upload = _read(body)
        if upload.ci.attempt > witness.attempt and not is_last:
            raise OfALaterAttempt
        run, new = record_witnessed(warden, upload, witness)
    return Receipt(run=run.id, new=new)


def _read(body: Body) -> Upload:
    upload = read_upload(body.read())
    if upload.screening is not None:
        try:
            read_screening(upload.screening)
        except BadInput as error:
            raise BadInput(
                f"the upload is refused: its screening cannot be read: {error}"
            ) from None
    return upload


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
        found = run and subject_of_run(warden, run.commit, run.origin)
        if not run or not found:
            return answer
        verdict = judge_for_receipt(facts := gather(warden, *found))
    except (GitHubError, UnknownCommit) as error:
        return without_leases(answer, f"GitHub cannot be read: {error}")
    owned = tuple(
        Owned(test=test, owner=suspect.lease.owner, expires_on=str(suspect.lease.expires_on))
        for suspect in verdict.owned_in(run)
        for suite, test in (suspect.history.identity, *suspect.history.earlier)
        if suspect.lease and suite == run.suite and test in failing
    )
    all_owned = {one.test for one in owned} == failing and stored.forgivable and not run.problems
    doubt = None if run.whole or run.problems else _doubt(warden, run)
    if not (run.problems or doubt) and (all_owned or not run.whole):
        warden.ledger.conclude(run, forgiven=failing if all_owned else set())
    notes = [doubt] if doubt and all_owned else []
    notes += [f"{path} cannot be read: {cause}" for path, cause in verdict.gate.broken.items()]
    notes += [
        _not_covered(suspect, run)
        for suspect in verdict.suspects
        if suspect.lease and suspect.history.identity.test in failing - {o.test for o in owned}
    ]
    answer = replace(answer, owned=owned, notes=(*answer.notes, *notes), whole=not doubt)
    with suppress(GitHubError, UnknownCommit):  # CODEOWNERS is not worth the leases
        links, triaged = links_of(warden, facts), triage(facts, verdict, run, stored.failed)
        linked = (
            it if it.kind == "new" else replace(it, url=links.test(it.test)) for it in triaged
        )
        answer = replace(answer, triaged=tuple(linked))
    return answer


def _not_covered(suspect: Suspect, run: Run) -> str:
    rows = (row for row in suspect.history.rows if row.run.id == run.id)
    if not any(map(suspect.says_something_new, rows)):
        return f"the lease of {suspect.name} does not cover this run: see the flakewarden check"
    return (
        f"the lease of {suspect.name} covers a flake, not a breakage, and that flake has never"
        " failed with this message: mend the change that broke the test. It counts as the flake"
        " only if the test also passes on this very code"
    )


def _doubt(warden: Warden, run: Run) -> str | None:
    """Why the suite's known inventory does not show that this run had every test."""
    runs, base = warden.ledger.runs, run.origin.target or warden.repository.default_branch
    earlier = runs.nearest(run, (run.lane, branch_lane(base)), newest=_RUNS_LOOKED_BACK)
    missing = left_out(run, earlier, runs.results)
    if missing is None:
        return "no green run of this job is on record, to show which tests it has"
    more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
    return f"the job's last green run also ran {min(missing)}{more}" if missing else None


def read_question(body: Body) -> Question:
    with body.room():
        so_far = read_upload(body.read())
        said: dict[str, set[Message]] = {failure.test: set() for failure in so_far.failures}
        for failure in filter(has_text, so_far.failures):
            signed = sign(failure)
            wording = wording_of(failure, signed.digest)
            said[failure.test].add(Message(signed.location, signed.digest, wording))
        return Question(so_far.commit, so_far.origin, so_far.suite, said)


def leases_over(warden: Warden, question: Question) -> Receipt:
    """Which failures of a command that is still running are under leases. Nothing is stored.

    A hook then lets its script go on. The receipt of the upload has the last word.
    """
    answer = Receipt(run=0, new=False)
    try:
        found = subject_of_run(warden, question.commit, question.origin)
        verdict = found and judge(gather(warden, *found), with_review=False)
    except (GitHubError, UnknownCommit):
        return answer
    owned = (
        Owned(test=test, owner=lease.owner, expires_on=str(lease.expires_on))
        for test, said in question.said.items()
        if verdict and (lease := verdict.lease_over(question.suite, test, said, question.origin))
    )
    return replace(answer, owned=tuple(owned))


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
    has_settled = settle(warden, run)
    holders = ledger.holders([run.origin.head, run.tree]).values()
    numbers = {run.origin.pull or 0}.union(*holders)
    states = warden.pulls.some(numbers)
    standing = {state.pull.number: state.pull.state for state in states}
    still_open = (state for state in states if state.pull.state == "open")
    warden.judge_soon(run.origin.head, *warden.commits_of(still_open))
    # What passes or plainly fails in code that has not landed is no news to a branch.
    is_apart = standing.get(run.origin.pull or 0) == "open" and "merged" not in standing.values()
    if has_settled or not is_apart or ledger.runs.tells(run):
        warden.judge_branches_soon()
