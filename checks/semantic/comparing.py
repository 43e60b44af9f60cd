"""Picks a file's reader and compares the two readings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib import import_module

from flakewarden.checks.repository.git import SUBMODULE_CONTENT
from flakewarden.checks.semantic import kinds
from flakewarden.checks.semantic.comparison import ChangeReason, Comparison
from flakewarden.checks.semantic.form import MAX_BYTES, DoesNotParse, Reading, TooLarge
from flakewarden.checks.semantic.opaque import pointed_at

_UNREAD = {kinds.PROSE: ChangeReason.MARKDOWN, kinds.UNREAD: ChangeReason.NO_READER}


def is_judged(path: str) -> bool:
    """Whether a change to this file may count, as far as its name tells. Prose never does."""
    return kinds.by_name(path) not in _UNREAD


def compare(path: str, before: bytes | None, after: bytes | None) -> Comparison:
    """Tells whether the code changed between two versions of a file.

    None means that the commit has no such file. No content makes this raise.
    """
    if before is None and after is None:
        return _concluded(path, ChangeReason.MISSING)
    reader = _reader_of(path, before or b"", after or b"")
    if reader in _UNREAD or before == after:
        return _concluded(path, _UNREAD.get(reader, ChangeReason.UNCHANGED))
    found = _compare_by(reader, path, before, after)
    if found.reason == ChangeReason.DOES_NOT_PARSE and _is_beyond_c(path, before):
        return _compare_by("languages.read cpp", path, before, after)
    return found


def _is_beyond_c(path: str, before: bytes | None) -> bool:
    """Whether a file that does not parse may be valid: a header of C++, or C whose macros hide it.

    C that parsed before the edit is taken to be broken by it.
    """
    if path.lower().endswith(".c") and before is not None:
        return _compare_by("c.read", path, before, None).reason == ChangeReason.DOES_NOT_PARSE
    return path.lower().endswith(".h")


def _concluded(path: str, reason: ChangeReason, detail: str = "") -> Comparison:
    return Comparison(path, reason.verdict, reason, detail)


def _reader_of(path: str, *sides: bytes) -> str:
    """One for both sides, since two readers' forms are never alike."""
    if any(map(SUBMODULE_CONTENT.fullmatch, sides)):
        return kinds.DATA
    in_lfs = any(map(pointed_at, sides))
    # To tell its kind, what is in Git LFS is binary.
    content = b"\0" if in_lfs else sides[-1] or sides[0]
    reader = kinds.by_name(path) or kinds.by_content(path, content)
    if reader in _UNREAD:
        return reader
    if in_lfs:
        return kinds.DATA
    return kinds.LOCK if kinds.is_lock(path) and max(map(len, sides)) > MAX_BYTES else reader


def _compare_by(reader: str, path: str, before: bytes | None, after: bytes | None) -> Comparison:
    readings = []
    for side, source in (("before", before), ("after", after)):
        try:
            readings.append(_read(reader, path, source))
        except TooLarge as error:
            return _concluded(path, ChangeReason.TOO_LARGE, f"{side} the change: {error}")
        except DoesNotParse as error:
            return _concluded(path, ChangeReason.DOES_NOT_PARSE, f"{side} the change: {error}")
    reason = _difference(*readings)
    if before is None or after is None:
        whole_file = ChangeReason.ADDED if before is None else ChangeReason.DELETED
        reason = {
            ChangeReason.CHANGED: whole_file,
            ChangeReason.FORMAT_ONLY: ChangeReason.EMPTY,
        }.get(reason, reason)
    return _concluded(path, reason)


def _function(reader: str) -> Callable[[bytes], Reading]:
    function, *arguments = reader.split()
    module, name = function.split(".")
    return partial(
        getattr(import_module(f"flakewarden.checks.semantic.{module}"), name), *arguments
    )


def _read(reader: str, path: str, source: bytes | None) -> Reading:
    if source is None:
        return Reading()
    if len(source) > MAX_BYTES and reader not in (kinds.DATA, kinds.LOCK):
        raise TooLarge(f"over {MAX_BYTES:,} bytes")
    try:
        reading = _function(reader)(source)
    except (RecursionError, MemoryError) as error:  # how the standard library's parsers give up
        raise TooLarge("nested too deeply") from error
    if reading.code and kinds.program_of(source) and not kinds.by_name(path):
        # A script with no suffix is started by its first line, in whatever language.
        first_line = b" ".join(source.partition(b"\n")[0][2:].split())
        return replace(reading, code=[first_line, *reading.code])
    return reading


def _difference(before: Reading, after: Reading) -> ChangeReason:
    for_types = before.for_types | after.for_types
    old, new = ([code for code in side.code if code not in for_types] for side in (before, after))
    if old != new and not _same_to_second_reader(before, after):
        return ChangeReason.CHANGED
    only_for_types = old == new and list(before.code) != list(after.code)
    if only_for_types or list(before.types) != list(after.types):
        return ChangeReason.TYPE_ONLY
    if list(before.comments) != list(after.comments):
        return ChangeReason.COMMENT_ONLY
    return ChangeReason.FORMAT_ONLY


def _same_to_second_reader(before: Reading, after: Reading) -> bool:
    form = before.second_form()
    return form is not None and form == after.second_form()
