"""Puts patches to the trials, whoever wrote them, and keeps why each was refused."""

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.errors import SetUpFailed
from flakewarden.bot.runner.harness.harness import redactor
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.fix.proposal import Files, Proposal, Refused, propose
from flakewarden.bot.runner.jobs.fix.trials import Trials
from flakewarden.bot.runner.jobs.series import JobRequest
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs.candidate import Candidate
from flakewarden.checks.repairs.repair import Patch, Refusal
from flakewarden.checks.reports.clipping import clip

OUTPUT_CHARS = 4_000
_SUBJECT_CHARS = 200


class Tries:
    """The patches that are tried for one diagnosis, and their refusals."""

    def __init__(
        self, request: JobRequest, checkout: Checkout, progress: Progress, diagnosis: Diagnosis
    ) -> None:
        self.request, self.checkout, self.progress = request, checkout, progress
        self.diagnosis, self.redactor = diagnosis, redactor(checkout, request.conditions)
        self.refusals: list[Refusal] = []

    def judge(self, trials: Trials, summary: str, files: Files) -> Patch:
        """The patch, if it passes every trial. Raises Refused."""
        self.progress.say(f"Trying patch {len(self.refusals) + 1}: {self._subject(summary)}")
        proposal = self._propose(summary, files)
        return proposal.patch.model_copy(update={"suites": trials.run(proposal)})

    def fails_twice(self, trials: Trials, candidate: Candidate) -> bool:
        try:
            return trials.fails_twice(self._propose(candidate.summary, candidate.files))
        except (Refused, SetUpFailed):  # its own trial says why
            return False

    def note(self, summary: str, refused: Refused, *, by_agent: bool = False) -> None:
        redact = self.redactor.redact
        refusal = Refusal(
            subject=self._subject(summary),
            objection=refused.objection,
            message=redact(str(refused)),
            output=clip(redact(refused.output), OUTPUT_CHARS),
            by_agent=by_agent,
        )
        self.refusals.append(refusal)
        self.progress.say(f"  Patch {len(self.refusals)} is refused. {refusal.message}")

    def _propose(self, summary: str, files: Files) -> Proposal:
        policy, subject = self.request.policy, self._subject(summary)
        return propose(self.checkout, self.diagnosis, policy, self.redactor, subject, files)

    def _subject(self, text: str) -> str:
        printable = "".join(mark if mark.isprintable() else " " for mark in text)
        return " ".join(self.redactor.redact(printable).split())[:_SUBJECT_CHARS]
