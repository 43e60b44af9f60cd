"""One look: the parent against the fix, the probes and re-recordings after it, and its files."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.errors import SetUpFailed, WrongCode
from flakewarden.bot.runner.harness.harness import redactor
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.trial import shim_bytes
from flakewarden.bot.runner.jobs.reproduce.folder import write_files
from flakewarden.bot.runner.jobs.reproduce.older import with_change
from flakewarden.bot.runner.jobs.reproduce.pair import Pair, Terms
from flakewarden.bot.runner.jobs.reproduce.request import (
    Request,
    blobs,
    not_semantic,
    refused_by_review,
)
from flakewarden.bot.runner.jobs.reproduce.teeth import examine
from flakewarden.checks.attempts import (
    Attempt,
    AttemptVerdict,
    Evidence,
    Older,
    bar,
    judge_attempt,
    read_bundle,
    seal,
)
from flakewarden.checks.attempts.conditions import check_conditions
from flakewarden.checks.attempts.files import encode
from flakewarden.checks.attempts.model import AttemptEnd, Mode, Rerecording, count_runs
from flakewarden.checks.attempts.renames import oldest_name
from flakewarden.checks.attempts.teeth import Teeth
from flakewarden.checks.attempts.verdict import judge_runs, one_run_is_enough
from flakewarden.checks.errors import BadInput
from flakewarden.checks.fixes.patching import Conflict
from flakewarden.checks.signatures import sign


@dataclass(frozen=True, kw_only=True)
class MadeAttempt:
    """An attempt, with its verdict and its files."""

    digest: str
    verdict: AttemptVerdict
    attempt: Attempt
    files: dict[str, bytes]  # by path in the attempts folder
    last: Evidence | None  # of the last run, or of the set-up that failed
    reported: tuple[str, ...]  # every test in the last run's report

    def write(self, folder: Path) -> None:
        write_files(folder, self.files)


def make_attempt(request: Request, checkout: Checkout, progress: Progress) -> MadeAttempt:
    """Runs the request, and gives its attempt however it ends.

    The checkout must hold both commits, or UnknownCommit is raised.
    """
    look = _Look(request, checkout, progress)
    ended, detail, log = _ending(look.run, progress)
    look.rerecord()
    return look.result(ended, detail, log)


def _ending(
    run: Callable[[], tuple[AttemptEnd, str]], progress: Progress
) -> tuple[AttemptEnd, str, Evidence | None]:
    """How some runs end, why, and the output of a set-up that failed."""
    try:
        return *run(), None
    except Cancelled:
        return "cancelled", "", None
    except SetUpFailed as error:
        return "set-up-failed", str(error), Evidence(output=error.output)
    except WrongCode as error:
        return "wrong-code", str(error), None
    except (BadInput, OSError) as error:
        if progress.stop.is_set():  # Ctrl-C reaches the git commands too
            return "cancelled", "", None
        return "bad-request" if isinstance(error, BadInput) else "set-up-failed", str(error), None


def _plan_runs(request: Request, shim: str | None) -> tuple[Mode, int]:
    asked, policy = request.conditions.runs, request.policy
    if asked in (None, 1) and one_run_is_enough(
        shim, request.test, request.suite, request.look, policy
    ):
        return "shim", 1
    return "statistical", min(max(asked or 0, policy.reproduce.min_runs), bar.MAX_RUNS)


def _digest(shim: bytes | None) -> str | None:
    return None if shim is None else sha256(shim).hexdigest()


class _Look:
    def __init__(self, request: Request, checkout: Checkout, progress: Progress) -> None:
        self.request, self.checkout, self.progress = request, checkout, progress
        self.redactor = redactor(checkout, request.conditions)
        self.shim: bytes | None = None
        self.mode, self.planned = _plan_runs(request, None)
        self.made_at = datetime.now(UTC)
        self.causes = tuple(blobs(checkout, request, path) for path in request.causes)
        self.evidence: dict[str, Evidence] = {}
        self.pair: Pair | None = None
        self.teeth: Teeth | None = None
        self.rerecordings: list[Rerecording] = []

    def run(self) -> tuple[AttemptEnd, str]:
        request, checkout, conditions = self.request, self.checkout, self.request.conditions
        check_conditions(conditions, request.shim)
        self.shim = shim_bytes(conditions.preload, request.shim)
        self.mode, self.planned = _plan_runs(request, _digest(self.shim))
        if refusal := not_semantic(checkout, request):
            return "not-semantic", refusal.message
        if objection := refused_by_review(checkout, request):
            return objection
        if self.mode != "shim" and bar.failures_needed(self.planned, request.look) is None:
            return "refused-early", ""
        if conditions.runs and conditions.runs < self.planned:
            self.progress.say(
                f"Running {self.planned} times a side, not {conditions.runs}: "
                "that is the policy's minimum."
            )
        pair = self.pair = self._pair(request.parent, request.fix)
        with pair.opened() as harness:
            ended = pair.interleave(harness)
            verdict = judge_runs(self._attempt(*ended), self.evidence, request.look, request.policy)
            if verdict.accepted:
                met = {place.location for place in verdict.locations}
                said = (f for run in pair.runs for f in self.evidence[run.evidence].failures)
                failures = [one for one in dict.fromkeys(said) if sign(one).location in met]
                parent, fix = pair.stands.values()
                self.teeth = examine(
                    harness, checkout, parent, fix, failures, self._keep, pair.runs
                )
        return ended

    def rerecord(self) -> None:
        """Puts the fix's change to the same bar on each older commit, if the fix is accepted."""
        request, teeth = self.request, self.teeth
        if teeth is None or teeth.refuses(accepted=request.plan.accepted_by is not None):
            return
        for older in request.plan.older[: bar.MAX_RUNS // self.planned - 1]:  # what one file holds
            self.progress.say(f"Re-recording on {older.commit[:12]}, which has other bytes.")
            self.rerecordings.append(self._rerecording(older))

    def _rerecording(self, older: Older) -> Rerecording:
        request, checkout, pairs = self.request, self.checkout, list[Pair]()
        file = self.pair and self.pair.file

        def run() -> tuple[AttemptEnd, str]:
            if not checkout.resolve(older.commit):
                return "lost-commit", ""
            moved = file and older.file and not checkout.blob_id(older.commit, file)
            places = {str(file): str(older.file)} if moved else {}
            try:
                fix = with_change(
                    checkout, older.commit, request.parent, request.fix, request.causes, places
                )
            except Conflict as conflict:
                return "conflict", f"The fix's change to {conflict} does not apply there."
            pairs.append(self._pair(older.commit, fix, *request.plan.earlier_names))
            with pairs[0].opened() as harness:
                return pairs[0].interleave(harness)

        ended, detail, _ = _ending(run, self.progress)
        runs = tuple(pairs[0].runs) if pairs else ()
        return Rerecording(older=older, ended=ended, detail=self.redactor.redact(detail), runs=runs)

    def _pair(self, parent: str, fix: str, *earlier_names: str) -> Pair:
        request = self.request
        terms = Terms(
            request=request,
            checkout=self.checkout,
            progress=self.progress,
            shim=self.shim,
            mode=self.mode,
            planned=self.planned,
            keep=self._keep,
        )
        return Pair(
            terms, parent, fix, [oldest_name(request.test, request.plan.moves), *earlier_names]
        )

    def _keep(self, evidence: Evidence) -> str:
        digest, _ = encode(evidence)
        self.evidence[digest] = evidence
        return digest

    def _attempt(self, ended: AttemptEnd, detail: str) -> Attempt:
        request, pair, teeth, redact = self.request, self.pair, self.teeth, self.redactor.redact
        runs = tuple(pair.runs) if pair else ()
        return Attempt(
            id=str(uuid.uuid4()),
            job=request.job,
            made_at=self.made_at,
            test=request.test,
            suite=request.suite,
            parent=request.parent,
            fix=request.fix,
            causes=self.causes,
            test_file=blobs(self.checkout, request, pair.file) if pair and pair.file else None,
            mechanism=request.mechanism,
            conditions=request.conditions.redacted(self.redactor),
            commands=tuple(map(redact, pair.commands if pair else ())),
            shim=_digest(self.shim),
            mode=self.mode,
            look=request.look,
            planned=self.planned,
            ended=ended,
            detail=redact(detail),
            runs=runs,
            counts=count_runs(runs),
            moves=request.plan.moves,
            accepted_by=request.plan.accepted_by,
            teeth=teeth
            and replace(
                teeth, detail=redact(teeth.detail), unshown=tuple(map(redact, teeth.unshown))
            ),
            rerecordings=tuple(self.rerecordings),
        )

    def result(self, ended: AttemptEnd, detail: str, log: Evidence | None) -> MadeAttempt:
        request, last = self.request, self.pair and self.pair.last
        attempt = replace(self._attempt(ended, detail), log=self._keep(log) if log else None)
        digest, files = seal(attempt, self.evidence, request.policy)
        # Judged as the App will judge it: from the bytes.
        (kept,) = read_bundle(files).attempts
        return MadeAttempt(
            digest=digest,
            verdict=judge_attempt(kept, request.look, request.policy),
            attempt=kept.attempt,
            files=files,
            last=log or (last.evidence if last else None),
            reported=tuple(last.reported) if last else (),
        )
