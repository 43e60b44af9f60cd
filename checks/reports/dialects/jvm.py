"""What the reports of the JVM's build tools share: a class for a file, and hooks for tests."""

import posixpath
import re
from collections import defaultdict
from functools import lru_cache, partial

from flakewarden.checks.reports.dialects.base import Dialect, Namer, by_class, is_regular_by_class
from flakewarden.checks.reports.model import Report, ReportedTest
from flakewarden.checks.reports.paths import Paths

SOURCE_FILE = re.compile(r".*\.(?:java|kt|groovy|scala)")
# A package, a class, its nested classes, and Surefire's reportNameSuffix.
_CLASS = re.compile(r"(?:((?:\w+\.)*\w+)\.)?(\w+)(?:\$[\w$]*)?(?:\(.*\))?")
_PACKAGE = re.compile(r"^\s*package\s+([\w.`]+)", re.MULTILINE)
_FRAME = re.compile(r"^\s+at [\w./@$<>-]+\((?:\w+\.(?:java|kt|groovy|scala)|Unknown|Native)", re.M)
_HOOKS = {"initializationError", "executionError", "classMethod"}
# TestNG writes a hook under the name of its method.
_TESTNG_HOOK = re.compile(r"at org\.testng\.[\w.]+\.invokeConfigurationMethod\(")
_HOLDS_CLASSES = re.compile(r"@(?:[\w.]+\.)?(?:Nested|Suite)\b|\b(?:Suite|Enclosed)(?:\.|:+)class")


class Jvm(Dialect):
    """A build tool that runs JUnit, TestNG and the like."""

    shows_retries = True

    def namer(self, report: Report, paths: Paths) -> Namer:
        return partial(with_source, paths)

    def is_regular(self, entry: ReportedTest) -> bool:
        return is_regular_by_class(entry) and _HOOKS.isdisjoint(entry.names)

    def accident(self, case: ReportedTest) -> None:
        if is_hook(case):
            blame_class(case)

    def interpret(self, report: Report, paths: Paths) -> None:
        with_tests = {c.classname for c in report.entries if not (c.outside or is_hook(c))}
        for case in report.entries:
            if is_hook(case) and not case.outside:
                blame_class(case)
            # Where its tests are all in other classes, their passes would never speak for it.
            is_empty = case.outside and case.file and case.classname not in with_tests
            if is_empty and _HOLDS_CLASSES.search(paths.read(case.file or "")):
                case.blame("")


def is_hook(case: ReportedTest) -> bool:
    """Whether it is no test, but is written as one when something fails around the tests."""
    if case.name in _HOOKS:
        return True
    if not (faults := case.faults or case.earlier):
        return False
    if case.name in ("", case.classname):
        return bool(_FRAME.search(faults[0].text))
    return bool(_TESTNG_HOOK.search(faults[0].text))


def blame_class(case: ReportedTest) -> None:
    case.blame(case.classname if _CLASS.fullmatch(case.classname) else "")


def with_source(paths: Paths, case: ReportedTest, name: str) -> str:
    """The identity of a case by its class, whose source becomes its file if it names none."""
    identity = by_class(paths, case, name)
    case.file = case.file or _nearest_source(paths, case.classname)
    return identity


@lru_cache(maxsize=64)
def _nearest_source(paths: Paths, classname: str) -> str | None:
    return paths.nearest(sources(paths, classname))


@lru_cache(maxsize=64)
def sources(paths: Paths, classname: str) -> list[str]:
    """The files that declare a class. Several modules may each have one."""
    if not (parts := _CLASS.fullmatch(classname)) or not (index := _index(paths)):
        return []
    package, name = parts[1] or "", parts[2]
    folder = f"/{package.replace('.', '/')}"
    named = index.get(name, [])
    usual = [path for path in named if package and f"/{posixpath.dirname(path)}".endswith(folder)]
    # Kotlin and Scala need no folder for a package, and any file may hold a second class.
    declaration = re.compile(rf"\b(?:class|object)\s+{name}\b")
    beside = index.get(f"{package.rpartition('.')[2]}/", [])
    return (
        usual
        or [path for path in named if package_of(paths.read(path)) == package]
        or [
            path
            for path in beside
            if declaration.search(text := paths.read(path)) and package_of(text) == package
        ]
    )


def package_of(source: str) -> str:
    return ".".join(_PACKAGE.findall(source)).replace("`", "")  # Scala's may be in several lines


@lru_cache(maxsize=4)
def _index(paths: Paths) -> dict[str, list[str]]:
    """The sources, by their name without its suffix, and by their folder's name with a slash."""
    index = defaultdict(list)
    for path in sorted(filter(SOURCE_FILE.fullmatch, paths.files())):
        *_, folder, name = f"/{path}".split("/")
        index[name.rpartition(".")[0]].append(path)
        index[f"{folder}/"].append(path)
    return index
