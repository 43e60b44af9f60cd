"""One version of one file, read once, with the marks that it holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from checks.review import _settings
from checks.review._from_forms import from_forms
from checks.review._from_python import from_python
from checks.review._loops import loops_until_passing
from checks.review._model import MAX_MARKS, Mark
from checks.review._outline import Outline
from checks.review._paths import Kind
from checks.review._removals import removals, removals_in_strings
from checks.review._retries import retries_in_config, retries_in_tests
from checks.review._shell import shell_marks
from checks.review._skips import skips
from checks.review._workflows import workflow_marks
from checks.semantic.syntax import DoesNotParse, TooLarge, decode

MAX_BYTES = 500_000

_READERS: dict[Kind, Callable[[str], Iterator[Mark]]] = {
    Kind.PACKAGE: _settings.package_marks,
    Kind.INI: _settings.ini_marks,
    Kind.TOML: _settings.toml_marks,
    Kind.MAVEN: _settings.maven_marks,
    Kind.GRADLE: _settings.gradle_marks,
    Kind.SHIM: removals,
    Kind.WORKFLOW: workflow_marks,
}


@dataclass(frozen=True)
class Version:
    marks: tuple[Mark, ...] = ()
    outline: Outline | None = None
    unread: str | None = None  # why


def read_version(path: str, kind: Kind, data: bytes) -> Version:
    try:
        if len(data) > MAX_BYTES:
            raise TooLarge(f"over {MAX_BYTES:,} bytes")
        if kind not in (Kind.TEST, Kind.SCRIPT_CONFIG):
            return Version(_capped(_text_marks(path, kind, decode(data))))
        outline = Outline(
            path, from_python(data) if path.endswith(".py") else from_forms(path, data)
        )
        if kind is Kind.SCRIPT_CONFIG:
            return Version(_capped(retries_in_config(outline)))
        rules = (retries_in_tests, loops_until_passing, skips, removals_in_strings)
        return Version(_capped(mark for rule in rules for mark in rule(outline)), outline)
    except DoesNotParse as error:
        return Version(unread=f"it does not parse ({error})")
    except TooLarge as error:
        return Version(unread=f"it is too large ({error})")
    except (RecursionError, MemoryError):  # the latter is how Python's own parser gives up
        return Version(unread="it is nested too deeply")


def _capped(marks: Iterator[Mark]) -> tuple[Mark, ...]:
    """Telling old marks from new compares each with each."""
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
        yield from _settings.runner_data_marks(path, text)
    else:
        yield from _READERS[kind](text)
