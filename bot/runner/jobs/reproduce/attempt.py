"""One look: the parent against the fix, interleaved, and the files that record it."""

import uuid
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import sha256
from itertools import cycle
from pathlib import Path

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import Harness, SetUpFailed, WrongCode, redactor
from flakewarden.bot.runner.harness.observation import Observation
from flakewarden.bot.runner.harness.processes import Cancelled
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import Target, find_target
from flakewarden.bot.runner.harness.trial import Trial, shim_bytes
from flakewarden.bot.runner.jobs.reproduce.request import Request, blobs, not_semantic
from flakewarden.bot.runner.jobs.reproduce.schedule import EarlyRefusal, schedule, worktrees_a_side
from flakewarden.checks.attempts import (
    Attempt,
    AttemptVerdict,
    Evidence,
    SideRun,
    bar,
    judge_attempt,
    read_bundle,
    seal,
)
from flakewarden.checks.attempts.conditions import check_conditions
from flakewarden.checks.attempts.files import encode
from flakewarden.checks.attempts.model import AttemptEnd, Mode, Side, count_runs
from flakewarden.checks.attempts.verdict import one_run_is_enough
from flakewarden.checks.errors import BadInput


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
        for name, content in self.files.items():
            path = folder / name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                partial = path.with_suffix(".partial")
                partial.write_bytes(content)
                partial.replace(path)
            except OSError as error:
                raise BadInput(f"cannot write {path}: {error.strerror}") from error


def reproduce(
    request: Request, checkout: Checkout, folder: Path, progress: Progress | None = None
) -> MadeAttempt:
    """Runs the request and writes its attempt into the folder, however it ends.

    The checkout must hold both commits, or UnknownCommit is raised.
    """
    result = make_attempt(request, checkout, progress or Progress())
    result.write(folder)
    return result


def make_attempt(request: Request, checkout: Checkout, progress: Progress) -> MadeAttempt:
    look = _Look(request, checkout, progress)
    try:
        return look.result(*look.run())
    except Cancelled:
        return look.result("cancelled")
    except SetUpFailed as error:
        return look.result("set-up-failed", str(error), Evidence(output=error.output))
    except WrongCode as error:
        return look.result("wrong-code", str(error))
    except (BadInput, OSError) as error:
        if progress.stop.is_set():  # Ctrl-C reaches the git commands too
            return look.result("cancelled")
        ended: AttemptEnd = "bad-request" if isinstance(error, BadInput) else "set-up-failed"
        return look.result(ended, str(error))


def _plan_runs(request: Request, shim: str | None) -> tuple[Mode, int]:
    asked, policy = request.conditions.runs, request.policy
    if asked in (None, 1) and one_run_is_enough(
        shim, request.test, request.suite, request.look, policy
    ):
        return "shim", 1
    return "statistical", min(max(asked or 0, policy.reproduce.min_runs), bar.MAX_RUNS)


def _against(parent: Observation, fix: Observation) -> Observation:
    """The fix's run, judged beside the parent's.

    A fix that skips or drops some parameter cases has not passed them.
    """
    if fix.outcome == "passed" and parent.outcome != "timed-out":
        if fix.skipped > parent.skipped:
            return replace(fix, outcome="skipped")
        if fix.executed < parent.executed:
            return replace(fix, outcome="absent")
    return fix


def _as_parent(seen: Observation) -> Observation:
    """A hang in the test itself is its failure. Any other time-out says nothing of the test."""
    return replace(seen, outcome="failed") if seen.hung and seen.outcome == "timed-out" else seen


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
        self.runs: list[SideRun] = []
        self.evidence: dict[str, Evidence] = {}
        self.first: Observation | None = None
        self.last: Observation | None = None
        self.test_file: str | None = None
        self.commands: tuple[str, ...] = ()

    def run(self) -> tuple[AttemptEnd, str]:
        request, checkout, conditions = self.request, self.checkout, self.request.conditions
        check_conditions(conditions, request.shim)
        self.shim = shim_bytes(conditions.preload, request.shim)
        self.mode, self.planned = _plan_runs(request, _digest(self.shim))
        if refusal := not_semantic(checkout, request):
            return "not-semantic", refusal.message
        if self.mode != "shim" and bar.failures_needed(self.planned, request.look) is None:
            return "refused-early", ""
        target = find_target(
            checkout,
            [request.fix, request.parent],
            request.test,
            request.suite,
            request.policy,
            conditions,
        )
        self.test_file = target.file
        self.commands = tuple(filter(None, (target.setup, target.command)))
        # With only a part of a name there is no one file yet, but those that may hold the test.
        files = [target.file] if target.file else target.files if target.test else []
        sides = [blobs(checkout, request, path) for path in files]
        added = {one.path: checkout.blob(one.fix) for one in sides if one.fix and not one.parent}
        if target.file in added:
            self.progress.say(f"The fix adds {target.file}, so the parent runs a copy of it.")

        if conditions.runs and conditions.runs < self.planned:
            self.progress.say(
                f"Running {self.planned} times a side, not {conditions.runs}: "
                "that is the policy's minimum."
            )
        self._interleave(target, added)
        return "finished" if len(self.runs) == 2 * self.planned else "refused-early", ""

    def _interleave(self, target: Target, added: dict[str, bytes]) -> None:
        request, conditions = self.request, self.request.conditions
        trial = Trial(test=target.test, files=target.files, conditions=conditions, shim=self.shim)
        early = EarlyRefusal(self.planned, request.look, self.mode)
        with Harness(self.checkout, target, conditions, self.progress) as harness:
            a_side = range(worktrees_a_side(conditions.jobs))
            trees = {
                "parent": cycle([harness.prepare(request.parent, added) for _ in a_side]),
                "fix": cycle([harness.prepare(request.fix) for _ in a_side]),
            }
            self._show_progress()
            turns = list(schedule(self.planned))
            runs = ((next(trees[side]), replace(trial, number=pair)) for pair, side in turns)
            with closing(harness.run_all(runs)) as observed:
                for (_, side), seen in zip(turns, observed, strict=True):
                    self.first = self.first or seen
                    judged = _against(self.first, seen) if side == "fix" else _as_parent(seen)
                    self._note(side, judged)
                    if judged.outcome == "cancelled":
                        raise Cancelled
                    if early.is_certain_after(side, judged):
                        break

    def _note(self, side: Side, seen: Observation) -> None:
        self.last = seen
        self.test_file = self.test_file or seen.file
        self.runs.append(
            SideRun(
                side=side,
                outcome=seen.outcome,
                evidence=self._keep(seen.evidence),
                milliseconds=seen.milliseconds,
                order_seed=seen.order_seed,
            )
        )
        self._show_progress()

    def _show_progress(self) -> None:
        done, total = len(self.runs), 2 * self.planned
        failed = count_runs(self.runs)["parent"].failed
        self.progress.show(done, total, f"{done}/{total} runs, parent failed {failed}")

    def _keep(self, evidence: Evidence) -> str:
        digest, _ = encode(evidence)
        self.evidence[digest] = evidence
        return digest

    def result(
        self, ended: AttemptEnd, detail: str = "", log: Evidence | None = None
    ) -> MadeAttempt:
        request = self.request
        attempt = Attempt(
            id=str(uuid.uuid4()),
            job=request.job,
            made_at=self.made_at,
            test=request.test,
            suite=request.suite,
            parent=request.parent,
            fix=request.fix,
            causes=self.causes,
            mechanism=request.mechanism,
            conditions=request.conditions.redacted(self.redactor),
            commands=tuple(map(self.redactor.redact, self.commands)),
            shim=_digest(self.shim),
            mode=self.mode,
            look=request.look,
            planned=self.planned,
            ended=ended,
            detail=self.redactor.redact(detail),
            runs=tuple(self.runs),
            counts=count_runs(self.runs),
            log=self._keep(log) if log else None,
        )
        if self.test_file:
            attempt = replace(attempt, test_file=blobs(self.checkout, request, self.test_file))
        digest, files = seal(attempt, self.evidence, request.policy)
        # Judged as the App will judge it: from the bytes.
        (kept,) = read_bundle(files).attempts
        return MadeAttempt(
            digest=digest,
            verdict=judge_attempt(kept, request.look, request.policy),
            attempt=kept.attempt,
            files=files,
            last=log or (self.last.evidence if self.last else None),
            reported=tuple(self.last.reported) if self.last else (),
        )
