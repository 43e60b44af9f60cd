"""A choice of tests, as a command or a setting makes it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from flakewarden.checks.identity.ids import Notation, TestId, without_parameters
from flakewarden.checks.review.model import KnownTest
from flakewarden.checks.review.outline import Definition, Outline

UNKNOWN = "${}"  # stands for a value that is worked out when the tests run
_VARIABLE = re.compile(r"\$[\w{(]|\{(?:posargs|env:)")


class Family(Enum):
    """The tests that one kind of command can run, as far as their names tell."""

    PYTHON = auto()
    SCRIPT = auto()
    BROWSER = auto()
    GO = auto()
    JVM = auto()
    RUST = auto()


class Reach(Enum):
    ALWAYS = auto()  # no command can run what it leaves out
    SETTING = auto()  # it holds for each command that does not ask for the test
    COMMAND = auto()  # one of several ways to run tests


@dataclass(eq=False)
class Target:
    """A test, as filters see it."""

    test: KnownTest
    read: Callable[[str], Outline | None]  # a file at the head

    @cached_property
    def id(self) -> TestId:
        parts = TestId.parse(self.test.id.removeprefix(f"{self.test.suite}:"))
        return parts._replace(container=parts.container.rpartition(":")[2])

    @cached_property
    def family(self) -> Family:
        if self.id.notation is not Notation.COLONS:
            return Family.BROWSER if self.id.notation is Notation.CHEVRON else Family.SCRIPT
        if self.id.file:
            return Family.PYTHON
        if re.match("Test|Example|Fuzz|Benchmark", self.id.inner):
            return Family.GO
        return Family.JVM if self.id.container.rpartition(".")[2][:1].isupper() else Family.RUST

    @property
    def path(self) -> str:
        """Its file from the repository's root, or else what its name starts with."""
        return self.test.file or self.id.container

    @cached_property
    def labels(self) -> frozenset[str] | None:
        """Its markers or tags, and those of what is round it. None if they cannot be read."""
        outline = self.read(self.path)
        known = KnownTest(without_parameters(self.test.id), self.path)
        found = outline.find(known) if outline else None
        return frozenset(_labels(outline, found)) if outline and found else None


def _labels(outline: Outline, test: Definition) -> Iterator[str]:
    for owner in (test.code, *test.code.above()):
        stated = [p for each in owner.parts if each.text == "pytestmark" for p in each.parts]
        for label in (*owner.decorators, *stated):
            for each in map(outline.resolved, label.parts if label.kind == "array" else [label]):
                is_tag = each.last_name == "Tag"
                yield from (a.text for a in each.arguments) if is_tag else [each.last_name]


# Whether a pattern fits a test. None where that cannot be told, which accuses nobody.
Fits = Callable[[str, Target], bool | None]


@dataclass(frozen=True)
class Filter:
    option: str  # as its user wrote it
    hides: Callable[[Target], bool]
    asks: bool = False  # it says what is to run, rather than what is not
    by_place: bool = False  # and says so by files or folders
    line: int = 0  # where that is known


@dataclass(frozen=True)
class Selection:
    families: Sequence[Family]
    filters: Sequence[Filter]
    reach: Reach = Reach.COMMAND
    line: int = 1  # where it starts
    applies: Callable[[Target], bool] = lambda target: True

    def is_for(self, target: Target) -> bool:
        return target.family in self.families and self.applies(target)

    def hiding(self, target: Target) -> list[Filter]:
        return [each for each in self.filters if each.hides(target)]


def without(option: str, patterns: Sequence[str], fits: Fits) -> list[Filter]:
    """Leaves out what any of the patterns fits."""
    known = [pattern for pattern in patterns if pattern and not _VARIABLE.search(pattern)]
    return [Filter(option, lambda t: any(fits(each, t) for each in known))] if known else []


def only(
    option: str, patterns: Sequence[str], fits: Fits, *, by_place: bool = False
) -> list[Filter]:
    """Leaves out what none of the patterns fits."""
    if not patterns or any(not each or _VARIABLE.search(each) for each in patterns):
        return []
    asks = not all(re.match(r"not\b|!|\^?\(+\?!", each) for each in patterns)
    return [Filter(option, lambda t: all(fits(p, t) is False for p in patterns), asks, by_place)]


def signed(option: str, patterns: Sequence[str], fits: Fits) -> list[Filter]:
    """A list of what to run, in which a `!` goes before what not to."""
    wanted = [each for each in patterns if not each.startswith("!")]
    unwanted = [each[1:] for each in patterns if each.startswith("!")]
    return [*without(option, unwanted, fits), *only(option, wanted, fits, by_place=True)]
