"""One execution of a test command: its exit code, and the reports that it left."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from flakewarden.bot.runner.ci.child import run_child
from flakewarden.bot.runner.frameworks import FRAMEWORKS, in_words
from flakewarden.bot.runner.frameworks.base import PROPERTIES_FOLDER, Framework
from flakewarden.bot.runner.frameworks.commands import early_stop, frameworks_in, step_after_tests
from flakewarden.bot.runner.frameworks.recording import Recording
from flakewarden.bot.runner.report_files import ReportFiles, distinct, matching, require
from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Report
from flakewarden.checks.reports.record import fold_reruns
from flakewarden.checks.runs.upload import PropertyRun

_NO_REPORT = (
    "the command left no report. Have it write JUnit XML, and pass --report."
    f" {in_words(FRAMEWORKS.values(), 'and')} need none, unless they run in a container,"
    " or the command sets PYTHONPATH or NODE_OPTIONS without keeping the old value"
)


@dataclass
class Execution:
    """What one test command did, and left."""

    ran_at: int
    exit_code: int
    reports: list[Report] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # beside those that the reports show
    frameworks: list[Framework] = field(default_factory=list)  # those that the command names
    properties: list[PropertyRun] = field(default_factory=list)  # redacted, and not yet cut


def from_reports(patterns: Sequence[str], exit_code: int, files: ReportFiles) -> Execution:
    found = require(patterns)
    reports = [files.read(file) for file in found]
    # Not the present time, so that the same reports make the same upload.
    return Execution(int(min(file.stat().st_mtime for file in found)), exit_code, reports)


def execute(
    command: Sequence[str],
    patterns: Sequence[str],
    files: ReportFiles,
    meanwhile: Callable[[], None],
    *,
    properties: Callable[[str], str] | None = None,
) -> Execution:
    """Runs the command, and gathers its reports.

    `properties` turns on their records, and redacts their inputs.
    """
    stale = {_version(file) for pattern in patterns for file in matching(pattern)}
    with tempfile.TemporaryDirectory(prefix="flakewarden-", ignore_cleanup_errors=True) as folder:
        recording = Recording(Path(folder))
        frameworks = frameworks_in(command)
        environ, written = dict(os.environ), Path(folder, "properties")
        if properties:
            written.mkdir()
            environ[PROPERTIES_FOLDER] = str(written)
        environ = recording.environment(environ, frameworks)
        ran_at = int(time.time())
        ending = run_child(command, environ, meanwhile)
        execution = Execution(ran_at, ending.exit_code, frameworks=frameworks)
        with _reading(execution):
            execution.reports += recording.reports(files)
        if ending.signal:
            execution.problems.append(f"the command was stopped by signal {ending.signal}")
        if not execution.exit_code:
            fold_reruns(execution.reports)
        _add_named_reports(execution, patterns, stale, files)
        if properties:
            _add_properties(execution, written, files, properties)
    if not execution.reports and not execution.problems:
        known = frameworks and execution.exit_code
        execution.problems.append("the command failed and left no report" if known else _NO_REPORT)
    if execution.exit_code:
        execution.problems += _left_undone(command, execution.reports)
    return execution


def _add_properties(
    execution: Execution, folder: Path, files: ReportFiles, redact: Callable[[str], str]
) -> None:
    from flakewarden.bot.runner.properties.records import read_properties

    cases = [case for report in execution.reports for case in report.cases]
    tests, failed = {c.id for c in cases}, {c.id for c in cases if c.faults or c.earlier}
    with _reading(execution):
        execution.properties = read_properties(folder, files, tests, failed, redact)
    execution.problems += (
        f"the property {one.test} executed no example, so it checked nothing"
        for one in execution.properties
        if not one.examples
    )


def _version(file: Path) -> tuple[int, ...]:
    """What tells one writing of a file from the next.

    Changes whenever the file is written, whatever the clock or its mtime claim.
    """
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@contextmanager
def _reading(execution: Execution) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        execution.problems.append(str(error))


def _add_named_reports(
    execution: Execution, patterns: Sequence[str], stale: set[tuple[int, ...]], files: ReportFiles
) -> None:
    all_recorded = bool(execution.frameworks and execution.reports)
    written: list[Path] = []
    for pattern in patterns:
        found = matching(pattern)
        fresh = [file for file in found if _version(file) not in stale]
        written += fresh
        if not fresh and not all_recorded:
            older = "; what is there is from before it started" if found else ""
            execution.problems.append(f"the command wrote no report at {pattern}{older}")
    for file in distinct(written):
        with _reading(execution):
            report = files.read(file)
            if not _repeats_a_record(report, execution):
                execution.reports.append(report)


def _repeats_a_record(report: Report, execution: Execution) -> bool:
    """Whether a JUnit file adds nothing to our records.

    A framework's own JUnit file says less than our record of that run, unless it fails more.
    """
    writers = [report.framework] if report.framework else [one.name for one in execution.frameworks]
    records = [one for one in execution.reports if one.recorded and one.framework in writers]
    if not records:
        return False
    failed = "\n".join(_letters(case.id) for one in records for case in one.cases if case.faults)
    return all(_letters(case.name) in failed for case in report.cases if case.faults)


def _letters(name: str) -> str:
    return re.sub(r"@[^\]]*$|\W", "", name)


def _left_undone(command: Sequence[str], reports: list[Report]) -> list[str]:
    undone = []
    if any(not report.recorded for report in reports) and (stop := early_stop(command, Path.cwd())):
        undone.append(stop)
    if reports and (step := step_after_tests(command, Path.cwd())):
        undone.append(
            f"`{step}` follows the tests, and may have failed or not run;"
            " put `flakewarden run` around the test framework alone"
        )
    return undone
