"""What one run showed of the test: its own entries in the report, never the exit code."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from flakewarden.checks.attempts import Evidence
from flakewarden.checks.attempts.model import RunOutcome
from flakewarden.checks.identity.ids import is_outside, outsides_of
from flakewarden.checks.identity.names import names_test
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.reports import Report, ReportedTest, failures_of, summarise
from flakewarden.checks.reports.clipping import clip
from flakewarden.checks.reports.dialects import dialect_of
from flakewarden.checks.reports.model import CRASH, HANG
from flakewarden.checks.runs.upload import MAX_MESSAGE_CHARS, MAX_TEXT_CHARS, Failure

_MAX_OUTPUT_CHARS = 64_000
_MAX_FAILURES = 100  # of one run
_READ_BYTES = 2**20  # from each end of a long output
_HIDDEN_TRY = "the report repeats this test, which is how it writes a try that failed"


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What one run showed."""

    outcome: RunOutcome
    evidence: Evidence
    milliseconds: int = 0
    order_seed: int | None = None
    file: str | None = None
    # A name without parameters stands for several cases.
    executed: int = 0
    skipped: int = 0
    hung: bool = False  # it failed in no other way than by never ending
    finished: bool = False  # there is a report, and the framework got to the end of its tests
    stuck: str = ""  # another test or group that hung, or ended its process
    unmet: str = ""  # which condition took no effect, in a sentence
    load_failures: tuple[Failure, ...] = ()  # of the file or group of a test that is absent
    # Every test in the report, in its order.
    reported: Mapping[str, RunOutcome] = field(default_factory=dict)
    executions: Sequence[str] = ()  # the tests that passed or failed, once for each time
    # Only where no test is named: each result in the reports' order, and a test's first failure.
    results: Sequence[tuple[str, RunOutcome]] = ()
    said: Mapping[str, Failure] = field(default_factory=dict)
    traced: Mapping[str, Any] = field(default_factory=dict)  # not redacted


def observe(
    test: str,
    reports: Sequence[Report],
    output: str,
    relocate: Callable[[str], str],
    redactor: Redactor,
) -> Observation:
    """Reads one run's reports and output.

    `relocate` rewrites the worktree's paths. Redaction comes before any cut.
    """
    for case in (one for report in reports for one in (*report.cases, *report.started)):
        case.identify_as(relocate(case.id), relocate(case.name))  # a parameter may be a path
    named = [report for report in reports if _entries(test, report)]
    # Our own record sees retries, and a JUnit file of the same run does not.
    named = [report for report in named if report.recorded] or named
    cases = [case for report in named for case in _entries(test, report)]
    # A try that failed is a failure, whatever a retry made of it.
    own = [case for case in cases if _is(test, case.id)]
    failures = [failure for case in own for failure in failures_of(case, retried=False)]
    listing_tries = [report for report in named if dialect_of(report).repeats == "tries"]
    hidden = summarise(listing_tries).possible_retries
    failures += [Failure(test=one, message=_HIDDEN_TRY) for one in hidden if _is(test, one)]
    skipped = sum(case.outcome == "skipped" for case in cases)
    outcome: RunOutcome = "passed" if skipped < len(cases) else "skipped"
    if outcome == "passed" and skipped:
        failures += (failure for report in named for failure in _kept_from_running(test, report))
    if failures:
        outcome = "failed"
    elif not cases or any(report.recorded and not report.finished for report in named):
        outcome = "absent"

    def keep(failure: Failure) -> Failure:
        message, text = map(relocate, (failure.message, failure.text))
        failure = redactor.redact_failure(replace(failure, message=message, text=text))
        message, text = clip(failure.message, MAX_MESSAGE_CHARS), clip(failure.text, MAX_TEXT_CHARS)
        return replace(failure, message=message, text=text)

    kept = map(keep, list(dict.fromkeys(failures))[:_MAX_FAILURES])
    around = () if cases or not test else outsides_of(test)
    groups = (case for report in reports for case in report.cases if case.id in around)
    unloaded = (failure for case in groups for failure in failures_of(case, retried=False))
    output = clip_output(redactor.redact(relocate(output)))
    every = [] if test else [case for report in _surest(reports) for case in report.cases]
    faulty = (case for case in every if case.faults or case.earlier)
    first = [failures_of(case, retried=False)[0] for case in islice(faulty, _MAX_FAILURES)]
    return Observation(
        outcome=outcome,
        evidence=Evidence(output=output, failures=tuple(kept)),
        file=next((case.file for case in cases if case.file), None),
        executed=len(cases) - skipped,
        skipped=skipped,
        hung=bool(failures) and all(failure.type == HANG.type for failure in failures),
        finished=bool(reports) and all(report.finished for report in reports if report.recorded),
        stuck=next((name for name in _stuck(reports) if not _is(test, name)), ""),
        load_failures=tuple(map(keep, unloaded)),
        reported=_outcomes(reports),
        executions=_executions(_surest(reports)),
        results=[(case.id, case.outcome) for case in every if case.outcome != "listed"],
        said={failure.test: keep(failure) for failure in reversed(first)},
    )


def _surest(reports: Sequence[Report]) -> Sequence[Report]:
    """Our own records, where there are any."""
    return [report for report in reports if report.recorded] or reports


def _kept_from_running(test: str, report: Report) -> Iterator[Failure]:
    """What failed in this copy's set-up, such as a `beforeAll` whose port another copy holds."""
    if all(case.outcome == "skipped" for case in _entries(test, report)):
        for case in (one for one in report.cases if one.id in outsides_of(test)):
            yield from (replace(one, test=test) for one in failures_of(case, retried=False))


def _stuck(reports: Sequence[Report]) -> Iterator[str]:
    cases = (case for report in reports for case in report.cases)
    return (case.id for case in cases if any(fault in (CRASH, HANG) for fault in case.faults))


def _outcomes(reports: Sequence[Report]) -> dict[str, RunOutcome]:
    found: dict[str, RunOutcome] = {}
    for case in (case for report in reports for case in report.cases):
        if case.earlier or case.outcome == "failed":
            found[case.id] = "failed"
        elif case.outcome != "listed" and found.get(case.id, "skipped") == "skipped":
            found[case.id] = case.outcome
    return found


def _executions(reports: Sequence[Report]) -> list[str]:
    """In the order of starting where a record has that, as some list results in another."""
    found: list[str] = []
    for report in reports:
        ended = [case.id for case in report.cases if case.outcome in ("passed", "failed")]
        ran = set(ended)
        started = [case.id for case in report.started if case.id in ran]
        found += started if set(started) == ran else ended
    return found


def _is(test: str, identity: str) -> bool:
    return names_test(test, "", identity)


def _entries(test: str, report: Report) -> list[ReportedTest]:
    """The test's own entries. What fails outside a group's tests has those tests' too."""
    cases = [case for case in report.cases if case.outcome != "listed"]
    if is_outside(test):
        return [c for c in cases if c.id == test or (not c.outside and test in outsides_of(c.id))]
    return [case for case in cases if _is(test, case.id)]


def read_traced(output: Path) -> dict[str, Any]:
    """What a run's hooks answered to its trial's `trace`: the keys of each `traced*.json`."""
    found: dict[str, Any] = {}
    for path in sorted(output.glob("traced*.json")):
        with suppress(ValueError):  # the run was ended while it wrote
            found |= json.loads(path.read_bytes())
    return found


def clip_output(output: str) -> str:
    return clip(output, _MAX_OUTPUT_CHARS)


def read_output(log: Path) -> str:
    """A log's two ends, each far longer than what is kept of it."""
    with log.open("rb") as stream:
        start = stream.read(_READ_BYTES)
        stream.seek(max(len(start), os.fstat(stream.fileno()).st_size - _READ_BYTES))
        return (start + stream.read(_READ_BYTES)).decode(errors="replace")
