"""A repair's commit message, its pull request, and the reply to `/flake fix`."""

import re
import shlex

from markupsafe import Markup

from flakewarden.checks.fixes.declared import has_trailers
from flakewarden.checks.identity.trailers import write_claim
from flakewarden.checks.jobs.fix import FixJob, FixTask
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.jobs.vetting import claim_of
from flakewarden.checks.text.quoting import defanged
from flakewarden.checks.text.spans import clipped
from flakewarden.handlers.views.check import fitted
from flakewarden.handlers.views.jobs import advice
from flakewarden.handlers.views.markdown import block, say
from flakewarden.handlers.warden import Warden

_SUBJECT_CHARS = 120
_DIFF_BYTES = 30_000
# With one of these in a commit's message, GitHub starts no workflow.
_SKIPS_CI = re.compile(r"\[(?=skip (?:ci|actions)|(?:ci|actions) skip|no ci)", re.IGNORECASE)


class RepairText:
    """The words for one repair. All that the runner said is users' text."""

    def __init__(self, warden: Warden, job: FixJob) -> None:
        self._job, self._repair = job, job.result.repair
        self._patch = self._repair and self._repair.patch
        self._advice = advice(job.task.name, job.diagnosis, warden.repository.url)

    def subject(self) -> str:
        said = _inert(clipped(self._patch.subject if self._patch else "", _SUBJECT_CHARS))
        return said if said and not has_trailers(said) else "Repair a flaky test"

    def message(self) -> str:
        found = self._job.diagnosis
        names = ", ".join(one.name for one in found.culprits[:5]) if found else ""
        cause = f"The test {self._job.task.name} fails by {found and found.mechanism}"
        cause += f", through {names}." if names else "."
        return f"{self.subject()}\n\n{_inert(clipped(cause, 1_000))}\n\n{self._trailers()}\n"

    def body(self, look: Look) -> str:
        """The pull request's body. In a squash's message, a code span would protect nothing."""
        text = fitted(self._say("body", look=look, subject=self.subject()).split("\n\n"), 50_000)
        return f"{_unskipped(text)}\n\n{self._trailers()}\n"

    def reply(self, ending: str, **details: object) -> str:
        """The reply to the command. `ending` is a block of repairs.md."""
        text = self._say(ending, diff=self._diff(), **details)
        return fitted([text]) if len(text.encode()) < 60_000 else self._say("too_long")

    def _say(self, name: str, **more: object) -> Markup:
        job, task = self._job, self._job.task
        values = {"job": job, "test": task.name, "repair": self._repair, "patch": self._patch}
        values |= {
            "locally": shlex.join(["flakewarden", *fix_words(task)]),
            "claim": self._trailers(),
            "advice": self._advice,
        }
        return say("repairs", name, **values, **more)

    def _trailers(self) -> str:
        if not (self._repair and self._patch):
            return ""
        return write_claim(claim_of(self._job.task, self._repair, self._patch))

    def _diff(self) -> Markup | None:
        diff = self._patch.diff.rstrip("\n") if self._patch else ""
        return block(diff, "diff", _DIFF_BYTES) if 0 < len(diff.encode()) < _DIFF_BYTES else None


def fix_words(task: FixTask) -> list[str]:
    """The arguments with which `flakewarden` does the same in a checkout."""
    return ["fix", "--test", task.tests[0].test, "--rev", task.commit[:12]]


def _inert(text: str) -> str:
    return _unskipped(defanged(text))


def _unskipped(text: str) -> str:
    return _SKIPS_CI.sub("[\N{WORD JOINER}", text)
