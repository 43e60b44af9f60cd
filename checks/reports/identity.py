"""A test's identity: the id that its runner accepts, with its file from the repository's root."""

import re
from collections.abc import Callable
from functools import cache, partial

from flakewarden.checks.reports.junit import SCRIPT_FILE
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

JEST_LOAD_ERROR = "Test suite failed to run"
_XDIST_GROUP = re.compile(r"@[^\]]*$")


def identify(report: Report, paths: Paths) -> Report:
    """Gives each case its `id`, and its `file` from the repository's root."""
    namer: Callable[[ReportedTest, str], str]
    if report.runner == "pytest" and not report.recorded:
        namer = partial(_pytest_junit, cache(partial(_file_and_scope, paths)))
    else:
        namer = partial(_NAMERS.get(report.runner, _other), paths)
    for case in report.cases:
        name = case.name
        case.identify_as(namer(case, name), name)
    return report


def _node_id(scope: str, name: str) -> str:
    name = _XDIST_GROUP.sub("", name) if "@" in name else name
    return f"{scope}::{name}" if scope and name else scope or name


def _pytest(paths: Paths, case: ReportedTest, name: str) -> str:
    case.file = paths.file(case.file or "")
    return _node_id(case.file, name)


def _pytest_junit(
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
    return parts[0], "::".join(filter(None, parts))


def _split_classname(paths: Paths, classname: str, reported: str | None) -> list[str]:
    """pytest joins folders, module and classes with dots. Gives the file, then the classes."""
    parts = classname.split(".")
    # For an inherited test the reported file is the base class's, and does not match.
    stem = re.sub(r"[/\\]", ".", (reported or "").removesuffix(".py"))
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


def _vitest(paths: Paths, case: ReportedTest, name: str) -> str:
    reported = case.file or (case.suites[0] if case.suites else case.classname)
    case.file = paths.file(reported)
    return case.file if name in ("", reported) else f"{case.file} > {name}"


def _jest(paths: Paths, case: ReportedTest, name: str) -> str:
    """jest-junit's templates may put the file, the describe blocks or everything in classname."""
    reported = case.file or next(
        filter(SCRIPT_FILE.fullmatch, (*case.suites, case.classname)), None
    )
    if reported is None:
        return _other(paths, case, name)
    case.file = paths.file(reported)
    scope, title = case.classname.strip(), name.strip().removeprefix("> ")
    if scope == JEST_LOAD_ERROR or not title:
        return case.file
    if scope in ("", reported, name.strip()) or title.startswith(f"{scope} > "):
        return f"{case.file} > {title}"
    return f"{case.file} > {scope.replace(' › ', ' > ')} > {title}"


def _playwright(paths: Paths, case: ReportedTest, name: str) -> str:
    case.file = paths.file(case.classname)
    project = f"[{case.project}]" if case.project else ""
    return " › ".join(filter(None, (project, case.file, name.removeprefix(f"{project} "))))


def _other(paths: Paths, case: ReportedTest, name: str) -> str:
    case.file = case.file and paths.file(case.file)
    scope, name = case.classname.strip(), name.strip()
    if scope in ("", "test"):  # node:test calls every class "test"
        scope = "::".join(filter(None, case.suites))
    return "::".join(dict.fromkeys(filter(None, (scope, name)))) or "(unnamed)"


_NAMERS = {"pytest": _pytest, "jest": _jest, "vitest": _vitest, "playwright": _playwright}
