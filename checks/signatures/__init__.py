"""Tells whether two failures are the same failure, from what the ledger keeps of each."""

import hashlib
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import NamedTuple

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import assertions, expectations, messages, stacks

__all__ = [
    "MASKING",
    "Assertion",
    "Signature",
    "assertion_of",
    "has_text",
    "headline",
    "sign",
    "varies",
    "wording_of",
]

# Raise this whenever a failure would be signed differently: stored signatures are then redone.
MASKING = 3

_FUNCTIONS_NAMED = 3
_NAME_CHARS = 80
_HEADLINE_LINES = 6
_HEADLINE_WIDTH = 200
# These strike wherever the code happens to be, so the function that raised says nothing.
_INTERRUPTIONS = ("timeout", "timed out", "recursion", "call stack size", "stackoverflow")
_JEST_GLOBALS = ("describe", "it", "test", "expect")


@dataclass(frozen=True)
class Signature:
    """What tells failures apart: `digest` finely, and `location` coarsely."""

    digest: str
    location: str


class Assertion(NamedTuple):
    """One assertion of a test with its expected value, whatever it observed."""

    kind: str  # a digest, which stays when the test's lines move
    line: str  # in the test's file; empty if no frame is of that file
    path: str  # a digest of every line that led to it

    @classmethod
    def parse(cls, stored: str) -> "Assertion":
        """From what `assertion_of` gave. No assertion has no kind."""
        return cls(*(*stored.split(":"), "", "")[:3])


def sign(failure: Failure) -> Signature:
    said = messages.read(failure)
    own, raiser = stacks.in_test_file(said.frames, failure), said.raiser

    essence = [said.type, *assertions.essence(said, raiser.statement if raiser else "")]
    opening = " ".join([said.type, *said.lines[:1]]).lower()
    if raiser and own and raiser not in own and not any(w in opening for w in _INTERRUPTIONS):
        essence.append(raiser.function)
    digest = _hashed(essence)

    kind = assertions.operator(said) or said.type
    # Jest names a frame after what it calls, which may be the matcher or Jest itself.
    unnamed = {""} if said.python else {"", kind.rpartition(".")[2], *_JEST_GLOBALS}
    names = dict.fromkeys(f.function[:_NAME_CHARS] for f in own if f.function not in unnamed)
    functions = " < ".join(list(names)[:_FUNCTIONS_NAMED])
    if not kind and not functions:
        return Signature(digest, digest)
    kind = kind[:_NAME_CHARS] or "failure"
    return Signature(digest, f"{kind} in {functions}" if functions else kind)


def assertion_of(failure: Failure) -> str:
    """The `Assertion` that failed, as it is stored. Empty unless the failure shows all of it."""
    said = messages.read(failure)
    raiser = said.raiser
    expected = expectations.expectation(said, raiser.statement if raiser else "")
    if expected is None:
        return ""
    own = stacks.in_test_file(said.frames, failure)
    lines = [frame.line for frame in own]
    path = [*lines, raiser.line] if raiser else []
    if not raiser:
        places = expectations.POSITION.findall("\n".join(said.lines))
        name = f"/{failure.file}".rpartition("/")[2]
        lines = [line for file, line in places if file.rpartition("/")[2] == name]
        path = [line for _, line in places]
    if not any(path):
        return ""
    helper = raiser.function if raiser and raiser not in own else ""
    kind = _hashed([said.type, assertions.operator(said), helper, *expected])
    return ":".join(Assertion(kind, next(iter(lines), ""), _hashed(dict.fromkeys(path))[:8]))


def wording_of(failure: Failure, digest: str) -> str:
    """A finer digest than the signature's, which is given: it tells `84 == 42` from `41 == 42`."""
    said = messages.read(failure)
    statement = said.raiser.statement if said.raiser else ""
    return _hashed([digest, *assertions.essence(said, statement, exact=True)])


def varies(runs: Iterable[Set[str]]) -> bool:
    """Whether failing runs, each given as its digests or wordings, say something new most times."""
    seen: set[str] = set()
    failed = new = 0
    for said in runs:
        failed, new = failed + 1, new + (not said <= seen)
        seen |= said
    return failed > 1 and 2 * new > failed


def has_text(failure: Failure) -> bool:
    """Whether the failure said anything. A retry may leave nothing to compare."""
    return bool(failure.message.strip() or failure.text.strip())


def headline(failure: Failure) -> str:
    """What the failure said, in a few lines, without colour or stack. Empty if it said nothing."""
    said = messages.read(failure)
    lines = said.lines or [said.type]
    shown = [
        line if len(line) <= _HEADLINE_WIDTH else f"{line[: _HEADLINE_WIDTH - 1]}…"
        for line in lines[:_HEADLINE_LINES]
    ]
    return "\n".join([*shown, "…"] if len(lines) > len(shown) else shown)


def _hashed(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:16]
