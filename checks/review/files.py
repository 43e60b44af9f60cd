"""One version of one file, read once, with the marks that it holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from flakewarden.checks.review import pytest_settings, settings
from flakewarden.checks.review.from_forms import from_forms
from flakewarden.checks.review.from_python import from_python
from flakewarden.checks.review.loops import loops_until_passing
from flakewarden.checks.review.model import MAX_MARKS, KnownTest, Mark
from flakewarden.checks.review.outline import Definition, Outline, may_define
from flakewarden.checks.review.paths import Kind
from flakewarden.checks.review.removals import removals, removals_in_strings
from flakewarden.checks.review.retries import retries_in_config, retries_in_tests
from flakewarden.checks.review.shell import shell_marks
from flakewarden.checks.review.skips import skips
from flakewarden.checks.review.workflows import workflow_marks
from flakewarden.checks.semantic.syntax import DoesNotParse, TooLarge, decode

MAX_BYTES = 500_000

Found = tuple[Outline, Definition]  # a test, in its file

_TEST_RULES: list[Callable[[Outline], Iterator[Mark]]] = [
    retries_in_tests,
    loops_until_passing,
    skips,
    removals_in_strings,
]
_READERS: dict[Kind, Callable[[str], Iterator[Mark]]] = {
    Kind.PACKAGE: settings.package_marks,
    Kind.INI: pytest_settings.ini_marks,
    Kind.TOML: pytest_settings.toml_marks,
    Kind.MAVEN: settings.maven_marks,
    Kind.GRADLE: settings.gradle_marks,
    Kind.SHIM: removals,
    Kind.WORKFLOW: workflow_marks,
}


@dataclass(frozen=True)
class Version:
    marks: tuple[Mark, ...] = ()
    outline: Outline | None = None
    unread: str | None = None  # why
    text: str = ""
    scopes: frozenset[tuple[str, ...]] | None = None  # of its tests and groups, if it is code

    def find(self, test: KnownTest) -> Found | None:
        outline = self.outline
        definition = outline.find(test) if outline and may_define(outline.path, test) else None
        return (outline, definition) if outline and definition else None


def read_version(path: str, kind: Kind, data: bytes) -> Version:
    try:
        if len(data) > MAX_BYTES:
            raise TooLarge(f"over {MAX_BYTES:,} bytes")
        text = decode(data)
        if kind not in (Kind.TEST, Kind.SCRIPT_CONFIG):
            return Version(_capped(_text_marks(path, kind, text)), text=text)
        outline = Outline(
            path, from_python(data) if path.endswith(".py") else from_forms(path, data)
        )
        rules = [retries_in_config] if kind is Kind.SCRIPT_CONFIG else _TEST_RULES
        marks = _capped(mark for rule in rules for mark in rule(outline))
        scopes = frozenset(each.scope for each in outline.definitions.values())
        return Version(marks, outline, text=text, scopes=scopes)
    except DoesNotParse as error:
        return Version(unread=f"it does not parse ({error})")
    except TooLarge as error:
        return Version(unread=f"it is too large ({error})")
    except RecursionError:
        return Version(unread="it is nested too deeply")


def _capped(marks: Iterator[Mark]) -> tuple[Mark, ...]:
    """The marks, unless there are too many.

    Telling old marks from new compares each with each.
    """
    kept = tuple(islice(marks, MAX_MARKS + 1))
    if len(kept) > MAX_MARKS:
        raise TooLarge(f"over {MAX_MARKS:,} findings")
    return kept


def _text_marks(path: str, kind: Kind, text: str) -> Iterator[Mark]:
    if kind is Kind.SHELL:
        yield from shell_marks(text)
        # In a Makefile `$(NAME)` is make's own variable, which the lint would take for a command.
        if path.endswith((".sh", ".bash")):
            yield from removals(text)
    elif kind is Kind.DATA_CONFIG:
        yield from settings.data_marks(path, text)
    else:
        yield from _READERS[kind](text)
