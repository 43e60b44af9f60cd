"""pytest's JUnit XML, and our record of a pytest session."""

import re
from collections.abc import Callable
from functools import cache, partial

from flakewarden.checks.identity.ids import Notation
from flakewarden.checks.reports.dialects.base import Dialect, Namer
from flakewarden.checks.reports.model import CRASH, Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

_XDIST_GROUP = re.compile(r"@[^\]]*$")
_WORKER_CRASH = re.compile(r"worker '\w+' crashed while running")
_IN_TEARDOWN = "failed on teardown with"
_join = Notation.COLONS.join


class Pytest(Dialect):
    name = "pytest"
    in_policy = True
    root_name = "pytest tests"
    repeats = "tries"  # pytest-rerunfailures writes a failed try as a passing entry

    def wrote(self, report: Report) -> bool:
        return report.entries[0].suites == ("pytest",)

    def namer(self, report: Report, paths: Paths) -> Namer:
        if report.recorded:
            return partial(_from_record, paths)
        return partial(_from_junit, cache(partial(_file_and_scope, paths)))

    def is_regular(self, entry: ReportedTest) -> bool:
        return bool(entry.classname) and all(names := entry.names) and "@" not in "".join(names)

    def interpret(self, report: Report, paths: Paths) -> None:
        for case in report.failing:
            if case.id == case.file:  # it could not be collected
                case.blame(case.id)
            elif not report.recorded and any(
                f.message.startswith(_IN_TEARDOWN) for f in case.faults
            ):
                report.problems.append(
                    f"a teardown failed after {case.id}, and the report does not say whose"
                )

    def accident(self, case: ReportedTest) -> None:
        if _WORKER_CRASH.search(case.faults[0].message):
            case.faults = (CRASH,)


def _node_id(scope: str, name: str) -> str:
    name = _XDIST_GROUP.sub("", name) if "@" in name else name
    return _join((scope, name)) if scope and name else scope or name


def _from_record(paths: Paths, case: ReportedTest, name: str) -> str:
    if case.classname.endswith("/"):  # a folder, whose conftest.py failed
        case.file = None
        return f"{paths.file(case.classname)}/"
    case.file = paths.file(case.file or "")
    return _node_id(case.file, name)


def _from_junit(
    split: Callable[[str, str | None], tuple[str, str]], case: ReportedTest, name: str
) -> str:
    if case.line is not None:
        case.line += 1  # pytest counts from 0
    if not case.classname:  # a whole module, which was skipped or failed to load
        case.file = split(name, case.file)[0]
        return case.file
    case.file, scope = split(case.classname, case.file)
    return _node_id(scope, name)


def _file_and_scope(paths: Paths, classname: str, reported: str | None) -> tuple[str, str]:
    parts = _split_classname(paths, classname, reported)
    return parts[0], _join(filter(None, parts))


def _split_classname(paths: Paths, classname: str, reported: str | None) -> list[str]:
    """The file, then the classes. pytest joins folders, module and classes with dots."""
    parts = classname.split(".")
    # For an inherited test the reported file is the base class's, and does not match.
    stem = (reported or "").removesuffix(".py").replace("/", ".").replace("\\", ".")
    if reported and f"{classname}.".startswith(f"{stem}."):
        return [paths.file(reported), *parts[stem.count(".") + 1 :]]
    for end in range(len(parts), 0, -1):
        if file := paths.module(".".join(parts[:end])):
            return [file, *parts[end:]]
    if parts[-1] in ("txt", "rst", "md"):  # a doctest file keeps its extension
        return [paths.file(f"{'/'.join(parts[:-1])}.{parts[-1]}")]
    end = len(parts)
    while end > 1 and parts[end - 1][:1].isupper():
        end -= 1
    return [f"{'/'.join(parts[:end])}.py", *parts[end:]]
