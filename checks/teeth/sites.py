"""The places in a test's source that a probe can watch and force, and what a language supplies.

Instrumented code talks to the door through three files in one folder:

- It appends lines to `ran`: `loaded PATH` as a file loads, `ID` when a check or a step first runs,
  and `ID 1` or `ID 0` whenever a condition comes out otherwise than it last did.
- `forced` has a line `ID 1` or `ID 0` for each site to force at every execution. A condition takes
  that value, a check comes out wrong, and a step raises. A forced site is noted like any other.
- `error` has the name of the type that a step is to raise. It may be empty, or name no known type.

Where it cannot reach the folder, it runs as if it were not instrumented.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

RAN, FORCED, ERROR = "ran", "forced", "error"
ID = "{id}"

Kind = Literal["check", "condition", "step"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Site:
    """A check, a condition or a step, inside a function.

    A check is an assertion, or one alternative of it: `assert a or b` has two. A condition is any
    other comparison, or a truth that is tested. A step is any other statement.
    """

    kind: Kind
    path: str
    # The classes or groups round its function, and then the function. For a test, as in its name.
    function: tuple[str, ...]
    # Of the statement, or of the header of one that has a body. A failure names one of these.
    lines: range
    text: str  # the statement as written, for messages
    # Without layout. `assert a == b`, `assertEqual(a, b)` and `a != b` have one form.
    form: str
    negated: bool = False  # it holds when its form does not, as `a != b` does
    # Its names and literals. Empty where it does nothing, as `pass` or `assert True`.
    words: frozenset[str] = frozenset()
    callee: str = ""  # of a check that is known for one only by the name that it calls
    sure: bool = False  # it runs whenever its function does: no branch, loop or handler is near
    # It may run only while things go wrong: in a polling loop, or as a bare `raise` or `fail()`.
    fallback: bool = False
    # Instrumenting puts these two texts round the span, with its number for each `{id}`.
    span: tuple[int, int]
    before: str
    after: str = ""

    @property
    def place(self) -> str:
        return f"{self.path}:{self.lines.start}"


@dataclass(frozen=True)
class Source:
    """A file that has been read."""

    content: bytes  # what the spans are in
    sites: Sequence[Site]  # in the order of the source, an outer one before those inside it


class Instrumenter(Protocol):
    """One language. Each subclasses this, and has a row in `languages.py`."""

    source_file: re.Pattern[str]  # matches the whole of a path
    outermost_first: bool = False  # the order in which its stack traces list their frames

    def read(self, path: str, content: bytes) -> Source:
        """Raises DoesNotParse or TooLarge."""

    def equip(self, files: Mapping[str, bytes], folder: str) -> dict[str, bytes]:
        """These files, whose sites are wrapped, with the code that they call. It may add files."""


def wrap(source: Source, numbers: Mapping[Site, int]) -> bytes:
    """The source with each site's two texts round its span."""
    edits: list[tuple[tuple[int, int, int, int], str]] = []
    for index, site in enumerate(source.sites):
        start, end = site.span
        before, after = (one.replace(ID, str(numbers[site])) for one in (site.before, site.after))
        if start == end:
            before, after = before + after, ""
        edits += [((start, 1, -end, index), before), ((end, 0, -start, -index), after)]
    pieces, done = [], 0
    for (at, *_), text in sorted(edits):
        pieces += [source.content[done:at], text.encode()]
        done = at
    return b"".join([*pieces, source.content[done:]])
