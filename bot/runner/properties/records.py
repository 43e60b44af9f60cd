"""Reads the folder of counterexample files that one command left."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from flakewarden.bot.runner.report_files import ReportFiles
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import candidates
from flakewarden.checks.properties.records import (
    MAX_RECORD_BYTES,
    CounterexampleFile,
    merge,
    read_record,
)
from flakewarden.checks.reports import Report, ReportedTest
from flakewarden.checks.runs.upload import PropertyRun
from flakewarden.checks.text.documents import shown


def read_properties(
    folder: Path,
    files: ReportFiles,
    tests: Collection[str],
    failed: Collection[str],
    redact: Callable[[str], str],
) -> list[PropertyRun]:
    """One for each of the reported tests that checked a property."""
    found = defaultdict(list)
    for file in sorted(folder.glob("*.json")):
        record = _read(file)
        test = _probed(record, files) if record.file else _named(record, tests, file.name)
        if test in tests:  # a test may have started a framework of its own
            run = record.as_run(test, redact)
            # A test may expect its property to fail.
            found[test].append(run if test in failed else replace(run, counterexample=None))
    return [merge(runs) for _, runs in sorted(found.items())]


def _read(file: Path) -> CounterexampleFile:
    try:
        with file.open("rb") as stream:
            return read_record(file.name, stream.read(MAX_RECORD_BYTES + 1))
    except OSError as error:
        cause = f"the counterexample file {file.name} cannot be read: {error.strerror}"
        raise BadInput(cause) from error


def _probed(record: CounterexampleFile, files: ReportFiles) -> str:
    case = ReportedTest(record.file, record.test, file=record.file)
    files.identify(Report("", "", record.runner, entries=[case], recorded=True))
    return case.id


def _named(record: CounterexampleFile, tests: Collection[str], name: str) -> str:
    fits = [record.test] if record.test in tests else candidates(record.test, tests)
    if len(fits) != 1:
        raise BadInput(
            f"the counterexample file {name} is for {shown(record.test)}, "
            f"which names {len(fits) or 'none'} of the reported tests"
        )
    return fits[0]
