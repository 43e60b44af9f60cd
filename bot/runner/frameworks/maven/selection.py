"""From a test's name to its sources, and to Surefire's notation for it."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from flakewarden.checks.identity.ids import TestId, is_outside
from flakewarden.checks.reports import Paths
from flakewarden.checks.reports.dialects.jvm import SOURCE_FILE, package_of, sources

# Its types and its case follow. Any other name is a description, which Surefire cannot select.
_METHOD = re.compile(r"([\w$]+)(?:[({].*?[)}])?(?:\[.*\])?", re.DOTALL)


def files_of(test: TestId, paths: Paths) -> list[str]:
    """A class may be typed without its package, and with a dot before its method."""
    names = [test.container] if test.path else [test.container, test.container.rpartition(".")[0]]
    for name in filter(None, names):
        simple = (path for path in paths.files() if f"/{name}." in path)
        found = sources(paths, name) or sorted(filter(SOURCE_FILE.fullmatch, simple))
        if found:
            return found
    return []


def pattern_for(name: str, files: Sequence[str], paths: Paths) -> str:
    """The test's method with all its cases, or else its class, or else those of its files."""
    test = TestId.parse(name)
    if not (test.path and sources(paths, test.container)):
        return ",".join(f"{one},{one}$*" for one in (_class_in(file, paths) for file in files))
    own = test.container.partition("(")[0]
    if is_outside(name) or not (method := _METHOD.fullmatch(test.inner)):
        return own
    return f"{own}#{method[1]}+{method[1]}[*]"


def _class_in(file: str, paths: Paths) -> str:
    return f"{package_of(paths.read(file))}.{PurePosixPath(file).stem}".removeprefix(".")
