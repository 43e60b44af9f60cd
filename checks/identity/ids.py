"""The parts of a test's name. No other module knows what stands between them.

Names are stored and compared as text, so parse one only where its parts matter. Every `run`
imports this module, so it loads only the standard library.
"""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple


class Notation(StrEnum):
    """What stands between the parts of a name. A dialect writes names with its `join`."""

    COLONS = "::"  # tests/test_a.py::TestB::test_c[x], org.Cart::adds
    ARROW = " > "  # src/a.test.ts > outer > title
    CHEVRON = " › "  # Playwright's: like ARROW, and a [project] may come first


SCRIPT_FILE = re.compile(r".+\.[cm]?[jt]sx?")
# The last part of the name under which a file, class or package fails by itself: in loading, in a
# hook, or between two tests. With nothing before it, it is the whole suite's.
OUTSIDE = "(outside tests)"

_NOTATIONS = {notation.value: notation for notation in Notation}
_SEPARATORS = tuple(_NOTATIONS)
_SEPARATOR = re.compile("|".join(_SEPARATORS))
_PROJECT = re.compile(r"\[([^\]]*\]*)\] › ")
# Brackets after a function's name, and on the JVM its types. A title after " > " has none.
_PARAMETRISED = re.compile(r"((?:(?! > ).)+?::\w+)(?:[({][\w$, .\[\]]*[)}])?\[.*\]", re.DOTALL)
_SUBTEST = re.compile(r"([^\s:]+::(?:Test|Fuzz)\w*)/\S*")  # Go's
# Named one by one, since a Go package or a Java class may end in a dot and a word too.
_FILE = re.compile(rf"{SCRIPT_FILE.pattern}|.+\.(?:py[ix]?|ipynb|txt|rst|md|ya?ml|json|feature)")


class TestId(NamedTuple):
    """A test's name, or the start of one, taken apart. `str` gives it back unchanged."""

    container: str  # its file, or else its package, class or crate
    path: tuple[str, ...] = ()  # its groups, then its title
    case: str = ""  # its parameters with their brackets, or its subtest with its slash
    notation: Notation | None = None  # None for a name of one part
    project: str = ""  # Playwright runs a test once in each

    @classmethod
    def parse(cls, name: str) -> "TestId":
        """Takes a name apart.

        The first separator sets the notation, so a title may hold the other two.
        """
        function = without_parameters(name)
        case, project = name[len(function) :], ""
        if name.startswith("[") and (found := _PROJECT.match(function)) and found[1]:
            project, function, separator = found[1], function[found.end() :], " › "
        elif found := _SEPARATOR.search(function):
            separator = found[0]
        else:
            return cls(name)
        container, *path = function.split(separator)
        return cls(container, tuple(path), case, _NOTATIONS[separator], project)

    def __str__(self) -> str:
        project = (f"[{self.project}]",) if self.project else ()
        return (self.notation or "").join((*project, self.container, *self.path)) + self.case

    @property
    def file(self) -> str | None:
        """The container, if that is a file. A Go, JVM or Rust name does not start with one."""
        return self.container if _FILE.fullmatch(self.container) else None

    @property
    def title(self) -> str:
        """The last part, without parameters."""
        return self.path[-1] if self.path else self.container

    @property
    def inner(self) -> str:
        """The name within its container."""
        return (self.notation or "").join(self.path) + self.case


def is_inside(name: str, group: str) -> bool:
    """Whether the name goes on from that of this container or group."""
    return name.startswith(group) and name.startswith(_SEPARATORS, len(group))


def outside(group: str, notation: Notation) -> str:
    """The name for what fails in a group, and in none of its tests.

    A folder ends in a slash, and the whole suite is empty.
    """
    return notation.join((group, OUTSIDE)) if group else OUTSIDE


def is_outside(name: str) -> bool:
    return name.endswith(OUTSIDE)


def group_of(name: str) -> str:
    """The group that a name made by `outside` is for."""
    parts = TestId.parse(name)
    return str(parts._replace(path=parts.path[:-1])) if parts.path else ""


def outsides_of(test: str) -> Iterator[str]:
    """What `outside` gives for each group that holds this test."""
    yield OUTSIDE
    parts = TestId.parse(test)
    if not parts.notation:
        return
    folders = (test[: at + 1] for at, mark in enumerate(parts.container) if mark == "/")
    yield from (outside(folder, parts.notation) for folder in folders if not parts.project)
    for depth in range(len(parts.path)):
        group = parts._replace(path=(*parts.path[:depth], OUTSIDE), case="")
        yield from {str(group), str(group._replace(project=""))}


def containers_of(tests: Iterable[str]) -> tuple[str, ...]:
    """Their files or packages, each once, in the tests' order."""
    return tuple(dict.fromkeys(TestId.parse(test).container for test in tests))


def without_project(name: str) -> str:
    found = name.startswith("[") and _PROJECT.match(name)
    return name[found.end() :] if found and found[1] else name


def with_parents(test: str) -> list[str]:
    """The name, and then that of each test which it is a case or a subtest of."""
    function = without_parameters(test)
    if not test.startswith("/", len(function)):
        return [test] if test == function else [test, function]
    return [
        test,
        *(test[:at] for at in range(len(test) - 1, len(function) - 1, -1) if test[at] == "/"),
    ]


def endings(part: str) -> tuple[str, ...]:
    """The ways in which a longer name can end in this part."""
    return tuple(separator + part for separator in _SEPARATORS)


def is_separator(word: str) -> bool:
    """Whether a name that is typed without quotes goes on after this word."""
    return f" {word} " in _NOTATIONS


def as_words(name: str) -> str:
    """The name with a space for each separator, of any notation."""
    return _SEPARATOR.sub(" ", name)


# Ledgers, signatures and leases hold what the next three give, so a change takes a migration.


def without_parameters(test: str) -> str:
    case = _PARAMETRISED.fullmatch(test) if test.endswith("]") else None
    case = case or (_SUBTEST.fullmatch(test) if "/" in test else None)
    return case[1] if case else test


def is_signed_as_python(test: str) -> bool:
    return test.partition("::")[0].endswith(".py")


def counterexample_title(test: str) -> str:
    """What the folder of a property's counterexamples is named after."""
    return re.split("::| > ", test.partition("[")[0] if "::" in test else test)[-1]
