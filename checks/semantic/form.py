"""What every reader produces. Nothing here recurses, so no depth of nesting can crash it."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

MAX_BYTES = 2_000_000  # of a file that is parsed
# Grouping makes no difference to these: `a && (b && c)` is `a && b && c`.
CHAINS = frozenset({"chain &&", "chain ||", "chain ??", "sequence_expression"})


class DoesNotParse(Exception):
    """A reader cannot parse the file. The message says where, and never quotes the file."""


class TooLarge(Exception):
    """The file is past one of a reader's limits, which the message names."""


@dataclass(slots=True, eq=False, repr=False)
class Form:
    """A node of a syntax tree. Only its kind, parts and text are compared."""

    kind: str
    parts: Sequence["Form"] = ()
    text: str = ""
    field: str | None = None
    within: str = ""
    parenthesized: bool = False
    start: int = 0
    end: int = 0

    def part(self, field: str) -> "Form | None":
        return next((part for part in self.parts if part.field == field), None)

    def has(self, *kinds: str) -> bool:
        return any(part.kind in kinds for part in self.parts)

    def without(self, *kinds: str) -> list["Form"]:
        return [part for part in self.parts if part.kind not in kinds]

    def walk(self) -> Iterator["Form"]:
        pending = [self]
        while pending:
            yield (form := pending.pop())
            pending.extend(reversed(form.parts))

    def digest(self) -> bytes:
        words = []
        pending: list[tuple[Form | None, str]] = [(self, "")]
        while pending:
            form, within = pending.pop()
            if form is None:
                words.append(")")
                continue
            if form.kind != within or within not in CHAINS:
                words.append(f"({form.kind!r}{form.text!r}")
                pending.append((None, ""))
            pending.extend([(part, form.kind) for part in reversed(form.parts)])
        return hashlib.sha256("".join(words).encode()).digest()


@dataclass(frozen=True)
class Reading:
    """One version of a file. Types and comments only give a refusal its name."""

    code: Sequence[bytes] = ()  # a digest for each top-level statement or document
    types: Sequence[object] = ()
    comments: Sequence[str] = ()
    # Statements of `code` that serve only types here, and so count in neither version.
    for_types: frozenset[bytes] = frozenset()
    # Another parser's digest of the file, or None where it abstains. Asked only about a change.
    second_form: Callable[[], bytes | None] = field(default=lambda: None)


def decode(source: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(source), "utf-8-sig", errors="replace").read()


def words_of(comments: Iterable[str]) -> list[str]:
    """The words of these comments, so that indenting one again is only layout."""
    return [word for comment in comments for word in comment.split()]
