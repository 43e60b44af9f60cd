"""Picks a file's reader and compares the two readings."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import PurePosixPath

from flakewarden.checks.semantic.comparison import ChangeReason, Comparison
from flakewarden.checks.semantic.form import DoesNotParse, Reading, TooLarge

MAX_BYTES = 2_000_000
# Takes any suffix for which Pygments has a lexer.
_BY_TOKENS = "tokens.read"

# Named, not imported, so that a grammar loads only when a file needs it.
_READERS = {
    suffix: reader
    for reader, suffixes in {
        "script.read_javascript": ".js .mjs .cjs .jsx",
        "script.read_typescript": ".ts .mts .cts",
        "script.read_tsx": ".tsx",
        "script.read_declarations": ".d.ts",
        "c.read": ".c .h",
        "go.read": ".go",
        "java.read": ".java",
        "rust.read": ".rs",
        "python.read": ".py .pyi .pyw",
        "data.read_json": ".json",
        "data.read_json_with_comments": ".jsonc",
        "data.read_toml": ".toml",
        "yaml.read": ".yaml .yml",
        _BY_TOKENS: "",
    }.items()
    for suffix in suffixes.split()
}
_MARKDOWN = (".md", ".markdown")


def is_judged(path: str) -> bool:
    """Whether a change to this file can count. Markdown never does."""
    return _suffix(path) in _READERS


def compare(path: str, before: bytes | None, after: bytes | None) -> Comparison:
    """Tells whether the code changed between two versions of a file.

    None means that the commit has no such file. No content makes this raise.
    """
    if reason := _without_reading(path, before, after):
        return Comparison(path, reason.verdict, reason)
    read = _reader(path)
    readings = []
    for side, source in (("before", before), ("after", after)):
        try:
            readings.append(_read(read, source))
        except (DoesNotParse, TooLarge) as error:
            reason = (
                ChangeReason.TOO_LARGE
                if isinstance(error, TooLarge)
                else ChangeReason.DOES_NOT_PARSE
            )
            return Comparison(path, reason.verdict, reason, f"{side} the change: {error}")
    reason = _difference(*readings)
    if before is None or after is None:
        whole_file = ChangeReason.ADDED if before is None else ChangeReason.DELETED
        reason = {
            ChangeReason.CHANGED: whole_file,
            ChangeReason.FORMAT_ONLY: ChangeReason.EMPTY,
        }.get(reason, reason)
    return Comparison(path, reason.verdict, reason)


def _suffix(path: str) -> str:
    file = PurePosixPath(path.lower())
    if file.match("*.d.ts") or file.match("*.d.[cm]ts"):
        return ".d.ts"
    return ".jsonc" if file.match("[tj]sconfig*.json") else file.suffix


def _without_reading(path: str, before: bytes | None, after: bytes | None) -> ChangeReason | None:
    if before is None and after is None:
        return ChangeReason.MISSING
    if not is_judged(path):
        return ChangeReason.MARKDOWN if _suffix(path) in _MARKDOWN else ChangeReason.NO_READER
    return ChangeReason.UNCHANGED if before == after else None


def _reader(path: str) -> Callable[[bytes], Reading]:
    reader = _READERS[suffix := _suffix(path)]
    module, name = reader.split(".")
    read: Callable[..., Reading] = getattr(
        import_module(f"flakewarden.checks.semantic.{module}"), name
    )
    return partial(read, suffix) if reader == _BY_TOKENS else read


def _read(read: Callable[[bytes], Reading], source: bytes | None) -> Reading:
    if source is None:
        return Reading()
    if len(source) > MAX_BYTES:
        raise TooLarge(f"over {MAX_BYTES:,} bytes")
    try:
        return read(source)
    except (RecursionError, MemoryError) as error:  # how the standard library's parsers give up
        raise TooLarge("nested too deeply") from error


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
