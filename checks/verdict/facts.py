"""Every fact that a verdict rests on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from flakewarden.checks.attempts import Bundle
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.fixes.declared import Declarations
from flakewarden.checks.fixes.proofs import Proof
from flakewarden.checks.gate.amendments import LeaseFacts
from flakewarden.checks.gate.approvals import Override, People
from flakewarden.checks.gate.files import Gate
from flakewarden.checks.jobs.counting import NONE_COMMITTED, LookRecord
from flakewarden.checks.jobs.diagnose import latest_finding
from flakewarden.checks.jobs.fix import FixJob
from flakewarden.checks.jobs.model import Job, OfKind
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.jobs.screen import ScreenJob
from flakewarden.checks.reasons import Reason
from flakewarden.checks.repository.git import Git
from flakewarden.checks.repository.owners import owners_of, read_codeowners
from flakewarden.checks.repository.subject import Subject
from flakewarden.checks.runs.history import History, Run
from flakewarden.checks.screening.touched import Touched
from flakewarden.checks.suspects.expected_reports import Reporting
from flakewarden.checks.suspects.indictment import Scope
from flakewarden.checks.suspects.moves import Inventories, RecordedMove


@dataclass(frozen=True, kw_only=True)
class Facts:
    """The input of `judge`, for one subject at one moment."""

    git: Git
    now: datetime
    subject: Subject
    gate: Gate  # the base's
    scope: Scope
    trunk: str | None = None  # the default branch's tip, where the base is not judged
    histories: Sequence[History]
    lease_facts: LeaseFacts
    # The newest run on record when each lease landed.
    lease_marks: Mapping[str, int] = field(default_factory=dict)
    # Of the suites that reported in full: on the base, and on the commit being judged.
    before: Inventories = field(default_factory=dict)
    after: Inventories = field(default_factory=dict)
    reporting: Reporting = field(default_factory=Reporting)
    people: People = field(default_factory=People)
    override: Override | None = None
    declarations: Declarations = field(default_factory=Declarations)
    proofs: Sequence[Proof] = ()
    # The telling ones, and every look at a test that is claimed or has a committed attempt.
    jobs: Sequence[Job] = ()  # oldest first
    committed: Bundle = NONE_COMMITTED  # the attempts in the repository
    has_runner: bool = False  # the runner workflow is on the default branch
    fork: bool = False
    author_is_bot: bool = False
    runs: Sequence[Run] = ()  # of the commit being judged, oldest first
    tested_as: frozenset[str] = frozenset()  # in a merge queue: the head's own test merges
    moves: Sequence[RecordedMove] = ()  # landed, or this pull request's; oldest first
    notes: Sequence[Reason] = ()
    # Of a pull request, where a screening may be made or has been.
    touched: Sequence[Touched] = ()
    screen_jobs: Sequence[ScreenJob] = ()  # oldest first
    screen_runs: Sequence[Run] = ()  # with what CI jobs found on its head
    head_age: timedelta = timedelta(0)

    @cached_property
    def present(self) -> Inventories:
        return {**self.before, **self.after}

    def sharing(self, failures: frozenset[str]) -> "Facts":
        """The facts, once these failures of pull requests are known to concern everyone."""
        return replace(self, scope=replace(self.scope, shared=failures)) if failures else self

    @cached_property
    def record(self) -> LookRecord:
        return LookRecord(self.jobs_of(Look), self.committed)

    @cached_property
    def diagnoses(self) -> Sequence[Job]:
        """The jobs that have a diagnosis. What a fork's code said counts only in its own check."""
        return [
            job
            for job in self.jobs
            if job.diagnosis
            if not (isinstance(job, FixJob) and job.task.fork) or job.pull == self.subject.pull
        ]

    def finding(self, history: History) -> Diagnosis | None:
        """What is shown of the test's diagnoses, under the newest name that has one."""
        names = (history.identity, *reversed(history.earlier))
        return next(filter(None, (latest_finding(self.diagnoses, one) for one in names)), None)

    def code_owners(self, file: str | None) -> tuple[str, ...]:
        """Who the base's CODEOWNERS names for a test's file, where that is known."""
        return owners_of(self._codeowners, file) if file else ()

    def trunk_under(self, run: Run) -> str:
        """A commit of the judged branch that a pull request's run goes back to.

        Its own base serves where it can, since what git says of that stays cached.
        """
        if run.origin.base and run.origin.target in self.scope.judged_branches:
            return run.origin.base
        return self.trunk or self.subject.base

    def jobs_of(self, kind: type[OfKind]) -> Sequence[OfKind]:
        return self._by_kind.get(kind, ())

    def named(self, name: str) -> list[History]:
        """The histories that answer to this name."""
        return self._by_name.get(name, [])

    @cached_property
    def _codeowners(self) -> bytes | None:
        return read_codeowners(self.git, self.subject.base)

    @cached_property
    def _by_kind(self) -> dict[type, list[Any]]:
        found = defaultdict(list)
        for job in self.jobs:
            found[type(job)].append(job)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[History]]:
        found = defaultdict(list)
        for history in self.histories:
            for name in history.names:
                found[name].append(history)
        return found
