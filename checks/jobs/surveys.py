"""Work for the runner that spends no look: it studies one commit, and compares nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.attempts.shims import is_builtin
from flakewarden.checks.diagnosis import Diagnosis, Measurement, SuiteCheck
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.jobs.dispatch import Dispatch
from flakewarden.checks.properties.replay import Replay, judge_replay
from flakewarden.checks.runs.history import FailingRow, History, Identity

Kind = Literal["measure", "diagnose", "suite", "replay"]

_SYSTEMS = {"linux": "linux|ubuntu", "macos": "macos|darwin", "windows": "windows"}


@dataclass(frozen=True, kw_only=True)
class Task:
    kind: Kind
    commit: str
    gate: str  # the commit that the policy is read from
    tests: tuple[Identity, ...]
    runs: int | None = None
    locations: tuple[str, ...] = ()  # of the failures that a diagnosis is to find
    seed: str = ""


@dataclass(frozen=True, kw_only=True)
class Findings:
    """A runner's answer. The measurements are in the order of the task's tests."""

    schema: Literal[1] = 1
    system: str = ""  # linux, macos or windows
    measurements: tuple[Measurement, ...] = ()
    diagnosis: Diagnosis | None = None
    suite: SuiteCheck | None = None
    replay: Replay | None = None


@dataclass(frozen=True, kw_only=True)
class Survey:
    dispatch: Dispatch
    task: Task
    pull: int | None = None
    branch: str | None = None  # where there is no pull request
    purpose: Literal["command", "unconfirmed", "schedule", "shared-cause", "property"]
    about: tuple[str, ...] = ()  # the failures that it is to settle, or the fix that it checks
    # Where its command waits for the one reply: the number, and the comment.
    asked_in: tuple[int, int] | None = None
    findings: Findings = field(default_factory=Findings)

    def is_for(self, history: History) -> bool:
        return any(is_about(test, history) for test in self.task.tests)

    def measured(self) -> Iterator[tuple[Identity, Measurement]]:
        return zip(self.task.tests, self.findings.measurements, strict=False)


def is_about(test: Identity, history: History) -> bool:
    return history.answers_to(f"{test.suite}:{test.test}")


def settled(histories: Iterable[History], surveys: Sequence[Survey]) -> list[History]:
    """A pass on an unconfirmed failure's own commit indicts it, and steady failure dismisses it."""
    answered = [one for one in surveys if one.findings.measurements or one.findings.replay]
    by_row = {row: one for one in reversed(answered) for row in one.about}
    return [
        replace(history, rows=tuple(_settled(row, by_row.get(row.id)) for row in history.rows))
        if any(row.id in by_row for row in history.rows)
        else history
        for history in histories
    ]


def _settled(row: FailingRow, survey: Survey | None) -> FailingRow:
    if survey is None:
        return row
    indicted = replace(row, passes=(*row.passes, row.run), measured_in=survey.dispatch.url)
    if finding := survey.findings.replay and judge_replay(survey.findings.replay):
        return indicted if finding.disagreed or finding.verdict == "passed" else row
    if not survey.findings.measurements or not row.went_away:
        return row
    # Failing on one system and passing on another is no flake.
    named = {name for name, words in _SYSTEMS.items() if re.search(words, row.run.variant, re.I)}
    if named and survey.findings.system not in named:
        return row
    found = survey.findings.measurements[0]
    runs, failed = (
        found.alone.runs + found.in_suite.runs,
        found.alone.failed + found.in_suite.failed,
    )
    if failed < runs:
        return indicted
    return replace(row, went_away=None) if runs and found.ended == "finished" else row


def diagnosed(surveys: Sequence[Survey], identity: Identity) -> Diagnosis | None:
    """The latest that found a mechanism."""
    found = (
        one.findings.diagnosis
        for one in reversed(surveys)
        for suite, test in one.task.tests
        if suite == identity.suite and names_test(identity.test, suite, test)
    )
    return next((diagnosis for diagnosis in found if diagnosis and diagnosis.mechanism), None)


def reusable(conditions: Conditions) -> Conditions:
    """A diagnosis ran the repository's code, so nothing that it says may become a command."""
    preload = conditions.preload if is_builtin(conditions.preload) else None
    return replace(conditions, setup=None, alongside=None, command=None, preload=preload)
