"""What a comparison concludes, as stable codes and in plain words."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

ChangeKind = Literal["semantic", "not-semantic", "unjudged"]


class ChangeReason(StrEnum):
    """Why a file's change counts, does not count, or cannot be judged."""

    CHANGED = "changed"
    ADDED = "added"
    DELETED = "deleted"
    UNCHANGED = "unchanged"
    COMMENT_ONLY = "comment-only"
    FORMAT_ONLY = "format-only"
    TYPE_ONLY = "type-only"
    EMPTY = "empty"
    MARKDOWN = "markdown"
    MISSING = "missing"
    NO_READER = "no-reader"
    DOES_NOT_PARSE = "does-not-parse"
    TOO_LARGE = "too-large"

    @property
    def verdict(self) -> ChangeKind:
        return _MEANINGS[self][0]

    @property
    def message(self) -> str:
        return _MEANINGS[self][1]


_MEANINGS: dict[ChangeReason, tuple[ChangeKind, str]] = {
    ChangeReason.CHANGED: ("semantic", "the code changed"),
    ChangeReason.ADDED: ("semantic", "a file with code in it was added"),
    ChangeReason.DELETED: ("semantic", "a file with code in it was deleted"),
    ChangeReason.UNCHANGED: ("not-semantic", "the file is the same in both commits"),
    ChangeReason.COMMENT_ONLY: ("not-semantic", "only comments changed"),
    ChangeReason.FORMAT_ONLY: ("not-semantic", "only layout or spelling changed"),
    ChangeReason.TYPE_ONLY: ("not-semantic", "only types changed"),
    ChangeReason.EMPTY: ("not-semantic", "the file that was added or deleted holds no code"),
    ChangeReason.MARKDOWN: ("not-semantic", "Markdown and other documentation never count as code"),
    ChangeReason.MISSING: ("unjudged", "neither commit has a file at this path"),
    ChangeReason.NO_READER: ("unjudged", "no reader judges this kind of file"),
    ChangeReason.DOES_NOT_PARSE: ("unjudged", "the file does not parse"),
    ChangeReason.TOO_LARGE: ("unjudged", "the file is too large to judge"),
}


@dataclass(frozen=True)
class Comparison:
    """The outcome of comparing two versions of one file."""

    path: str
    verdict: ChangeKind
    reason: ChangeReason
    # Where a reader gave up, such as "after the change: line 3". It never quotes the file.
    detail: str = field(default="", compare=False)

    @property
    def message(self) -> str:
        return f"{self.reason.message} ({self.detail})" if self.detail else self.reason.message
