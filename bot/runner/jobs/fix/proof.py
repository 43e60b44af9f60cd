"""The chosen patch's look in a checkout, and where it is held until the patch is applied."""

from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import redactor
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.fix.proposal import commit_files
from flakewarden.bot.runner.jobs.fix.trials import provoking
from flakewarden.bot.runner.jobs.reproduce.attempt import make_attempt
from flakewarden.bot.runner.jobs.reproduce.folder import held_folder, read_folder, write_files
from flakewarden.bot.runner.jobs.reproduce.local import declared_moves, local_look
from flakewarden.bot.runner.jobs.reproduce.request import Request
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.attempts import Attempt, AttemptVerdict, bar, judge_attempt
from flakewarden.checks.repairs.repair import Patch, Repair


@dataclass(frozen=True)
class Looked:
    """A repair whose patch has been through the door."""

    repair: Repair
    digest: str  # of the attempt
    attempt: Attempt
    verdict: AttemptVerdict


def look_for(request: JobRequest, checkout: Checkout, repair: Repair, patch: Patch) -> Request:
    """The door's request for the patch, as a commit that no branch holds."""
    found, parent, suite = repair.diagnosis, request.commit, request.suite
    moves = declared_moves(checkout, suite, parent)
    number = local_look(checkout, found.test, suite, request.policy, moves)
    conditions = provoking(request.conditions, found.conditions)
    if number > 1 and found.failed:  # the diagnosis asks for the runs of a first look
        needed = bar.runs_needed(found.failed / found.runs, number) or 0
        if needed > (conditions.runs or request.policy.reproduce.min_runs):
            conditions = replace(conditions, runs=needed)
    files = {path: text.encode() for path, text in patch.files.items()}
    return Request(
        test=found.test,
        suite=suite,
        parent=parent,
        fix=commit_files(checkout, parent, files, patch.message),
        causes=patch.causes,
        mechanism=found.mechanism,
        conditions=conditions,
        policy=request.policy,
        look=number,
    )


def take_look(look: Request, checkout: Checkout, repair: Repair, progress: Progress) -> Looked:
    """Takes the look, and holds its attempt however it ends."""
    held = held_folder(checkout)  # asked for now, since Ctrl-C would end git too
    made = make_attempt(look, checkout, progress)
    made.write(held)
    if made.verdict.accepted:
        file = _repair_of(held, made.digest)
        write_files(file.parent, {file.name: repair.model_dump_json().encode()})
    return Looked(repair, made.digest, made.attempt, made.verdict)


def proven_before(request: JobRequest, checkout: Checkout) -> Looked | None:
    """The latest patch that was proven here for this test, commit and surroundings."""
    asked = request.conditions.redacted(redactor(checkout, request.conditions))
    held = held_folder(checkout)
    for kept in reversed(read_folder(held).attempts):
        attempt = kept.attempt
        verdict = judge_attempt(kept, attempt.look, request.policy)
        is_same = (
            (attempt.test, attempt.suite, attempt.parent)
            == (request.test, request.suite, request.commit)
        ) and provoking(asked, attempt.conditions) == attempt.conditions
        file = _repair_of(held, kept.digest)
        if is_same and verdict.accepted and file.is_file() and checkout.resolve(attempt.fix):
            try:
                return Looked(
                    Repair.model_validate_json(file.read_bytes()), kept.digest, attempt, verdict
                )
            except ValidationError:
                continue
    return None


def _repair_of(held: Path, digest: str) -> Path:
    """Where the repair that an attempt proved is kept."""
    return held.with_name("repairs") / f"{digest}.json"
