"""One execution of a test command: its exit code, and the reports that it left."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path
from secrets import token_hex

from flakewarden.bot.runner.ci.child import Exit, run_child
from flakewarden.bot.runner.ci.lost_hooks import watching
from flakewarden.bot.runner.ci.questions import answering
from flakewarden.bot.runner.frameworks import FRAMEWORKS, in_words
from flakewarden.bot.runner.frameworks.base import PROPERTIES_FOLDER, READS_REPORTS, Framework
from flakewarden.bot.runner.frameworks.commands import frameworks_in, may_end_its_steps, without_env
from flakewarden.bot.runner.frameworks.recording import Recording
from flakewarden.bot.runner.report_files import ReportFiles, distinct, matching, require, writing_of
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import OUTSIDE
from flakewarden.checks.reports import Report, ReportedTest
from flakewarden.checks.reports.dialects import DIALECTS, dialect_of
from flakewarden.checks.reports.dialects.unknown import Unknown
from flakewarden.checks.reports.junit import seconds_of
from flakewarden.checks.reports.model import CRASH
from flakewarden.checks.reports.record import Stop, fold_reruns, read_record
from flakewarden.checks.runs.upload import PropertyRun

_SEEN_ALWAYS = [one for one in FRAMEWORKS.values() if one.seen_behind_script]
_SEEN_DIRECTLY = [one for one in FRAMEWORKS.values() if not one.seen_behind_script]
_NO_REPORT = (
    "the command left no report. Have it write JUnit XML, and pass --report."
    f" {in_words(_SEEN_ALWAYS, 'and')} need none, unless they run in a container,"
    " or a script replaces PYTHONPATH, NODE_OPTIONS, MAVEN_OPTS or PATH without its old value."
    f" For {in_words(_SEEN_DIRECTLY, 'or')}, put `flakewarden run` around it and not a script"
)
# Exit codes of `timeout`, and of a process that SIGHUP, SIGINT or SIGTERM ended.
_STOPPED = (124, 129, 130, 143)
_BY_SIGNAL = 128
_CRASHED = (132, 134, 136, 139)  # SIGILL, SIGABRT, SIGFPE and SIGSEGV
# A cancelled job and one that ran out of time get the same signal.
_PATIENCE_WHEN_SIGNALLED = 60


@dataclass
class Execution:
    """What one test command did, and left."""

    ran_at: int
    exit_code: int
    seconds: int = 0
    reports: list[Report] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # beside those that the reports show
    command: Sequence[str] = ()  # empty for `upload`
    frameworks: list[Framework] = field(default_factory=list)  # those that the command names
    properties: list[PropertyRun] = field(default_factory=list)  # redacted, and not yet cut
    unhooked: list[str] = field(default_factory=list)  # versions that our hooks did not fit


def from_reports(patterns: Sequence[str], exit_code: int, files: ReportFiles) -> Execution:
    found = require(patterns)
    reports = [files.read(file) for file in found]
    # Not the present time, so that the same reports make the same upload.
    ran_at = int(min(file.stat().st_mtime for file in found))
    return Execution(ran_at, exit_code, ceil(sum(map(seconds_of, reports))), reports)


def execute(
    command: Sequence[str],
    patterns: Sequence[str],
    files: ReportFiles,
    meanwhile: Callable[[], None],
    *,
    is_leased: Callable[[Execution], bool] = lambda execution: False,
    properties: Callable[[str], str] | None = None,
) -> Execution:
    """Runs the command, and gathers its reports.

    `is_leased` answers a hook about its own record. `properties` turns on their records, and
    redacts their inputs.
    """
    frameworks = frameworks_in(command)
    stale = {writing_of(file) for pattern in patterns for file in matching(pattern)}
    execution = Execution(int(time.time()), 1, command=command, frameworks=frameworks)

    def may_set_aside(record: bytes) -> bool:
        so_far = replace(execution, reports=[], problems=[])
        with _reading(so_far):
            so_far.reports.append(files.identify(read_record(record)))
            _lend_names(so_far.reports[0], _fresh(patterns, stale), files)
        return not so_far.problems and is_leased(so_far)

    with tempfile.TemporaryDirectory(prefix="flakewarden-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        recording = Recording(folder)
        settings, command = without_env(command)
        environ, written = os.environ | settings, folder / "properties"
        environ[READS_REPORTS] = "1" if patterns else ""
        if properties:
            written.mkdir()
            environ[PROPERTIES_FOLDER] = str(written)
        environ = recording.environment(environ, frameworks)
        for framework in frameworks:
            command = framework.wrap(command, folder)
        # A framework that the command names is its only step, and its silence is noticed anyway.
        steps = nullcontext(dict[str, str]()) if frameworks else watching(folder)
        with answering(folder, may_set_aside), steps as lost:
            began = time.monotonic()
            ending = run_child(command, environ, meanwhile)
            execution.seconds = ceil(time.monotonic() - began)
        execution.exit_code, execution.unhooked = ending.exit_code, recording.unhooked()
        with _reading(execution):
            execution.reports += recording.reports(files, _stop(ending, execution.command))
        if ending.signal:
            execution.problems.append(f"the command was stopped by signal {ending.signal}")
        if not execution.exit_code:
            fold_reruns(execution.reports)
        _require_reports(execution, patterns, stale)
        _add_reports(execution, _fresh(patterns, stale), files, lost)
        execution.problems += _unrecorded(execution, lost)
        if properties:
            _add_properties(execution, written, files, properties)
    _conclude(execution)
    return execution


def _stop(ending: Exit, command: Sequence[str]) -> Stop | None:
    """What ended a framework that did not finish. None if it died by itself."""
    if ending.from_outside or (may_end_its_steps(command) and ending.exit_code < _BY_SIGNAL):
        return Stop(time.time(), _PATIENCE_WHEN_SIGNALLED)
    return Stop(time.time()) if ending.exit_code in _STOPPED else None


def _conclude(execution: Execution) -> None:
    """Accounts for a command that left nothing, and has each framework vouch for what it left."""
    faults = (one.fault_before_tests(execution.exit_code) for one in execution.frameworks)
    fault = CRASH if execution.exit_code in _CRASHED else next(filter(None, faults), None)
    if not execution.reports and not execution.problems:
        known = execution.frameworks and execution.exit_code
        why = "the command failed and left no report" if known else _NO_REPORT
        execution.problems.append(
            "the command left no report" if execution.unhooked and not known else why
        )
    if not execution.reports and fault:
        suite = ReportedTest("", "", "failed", faults=(fault,), id=OUTSIDE, outside=True)
        execution.reports.append(Report("the exit", token_hex(32), entries=[suite], recorded=True))
    for framework in execution.frameworks if execution.exit_code else ():
        own = [one for one in execution.reports if one.framework == framework.name]
        framework.vouch(execution.command, own)


def _add_properties(
    execution: Execution, folder: Path, files: ReportFiles, redact: Callable[[str], str]
) -> None:
    from flakewarden.bot.runner.properties.records import read_properties

    tests = {test for report in execution.reports for test in report.ids()}
    entries = (entry for report in execution.reports for entry in report.entries)
    failed = {entry.id for entry in entries if entry.faults or entry.earlier}
    with _reading(execution):
        execution.properties = read_properties(folder, files, tests, failed, redact)
    execution.problems += (
        f"the property {one.test} executed no example, so it checked nothing"
        for one in execution.properties
        if not one.examples
    )


@contextmanager
def _reading(execution: Execution) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        execution.problems.append(str(error))


def _fresh(patterns: Sequence[str], stale: set[str]) -> list[Path]:
    found = (file for pattern in patterns for file in matching(pattern))
    return distinct(file for file in found if writing_of(file) not in stale)


def _require_reports(execution: Execution, patterns: Sequence[str], stale: set[str]) -> None:
    for pattern in () if execution.frameworks and execution.reports else patterns:
        if not _fresh([pattern], stale):
            older = "; what is there is from before it started" if matching(pattern) else ""
            execution.problems.append(f"the command wrote no report at {pattern}{older}")


def _add_reports(
    execution: Execution, written: list[Path], files: ReportFiles, lost: Mapping[str, str]
) -> None:
    own = list(execution.reports)
    recorded = {test for record in own for test in record.ids()} if lost else set()
    for file in written:
        with _reading(execution):
            report = files.read(file)
            for record in own:
                dialect_of(record).names_record(report, record)
            is_news = report.framework in lost and not recorded.issuperset(report.ids())
            if is_news or not _repeats_a_record(report, own, execution.frameworks):
                execution.reports.append(report)


def _unrecorded(execution: Execution, lost: Mapping[str, str]) -> Iterator[str]:
    """A problem for each framework that ran without its hook, if no JUnit file may be its own."""
    writers = {one.framework for one in execution.reports if not one.recorded}
    for name, variable in lost.items() if writers <= DIALECTS.keys() - {Unknown.name} else ():
        if name not in writers:
            yield (
                f"a step ran {FRAMEWORKS[name].label} with a {variable} of its own, and went"
                f" unrecorded. Have it add to ${variable} and not replace it,"
                " or have it write JUnit XML, and pass --report"
            )


def _lend_names(record: Report, written: list[Path], files: ReportFiles) -> None:
    for file in written:
        with suppress(BadInput):  # another process may be writing it
            dialect_of(record).names_record(files.read(file), record)


def _repeats_a_record(report: Report, own: list[Report], frameworks: list[Framework]) -> bool:
    """Whether a JUnit file adds nothing to the reports that we had the frameworks write.

    A framework's own JUnit file says less than our record of that run, unless it fails more.
    """
    writers = [report.framework] if report.framework else [one.name for one in frameworks]
    records = [one for one in own if one.framework in writers]
    if not records:
        return False
    if not report.failing:
        return True
    failing = [case for one in records for case in one.entries if case.faults or case.earlier]
    names = "\n".join(_letters(case.id + case.name) for case in failing)
    # A framework's file pins a hook or a crash on whichever test it likes.
    return any(case.outside for case in failing) or all(
        _letters(case.name) in names for case in report.failing
    )


def _letters(name: str) -> str:
    return re.sub(r"@[^\]]*$|\W", "", name)
