"""Tells whether two failures are the same failure, from what the ledger keeps of each."""

import hashlib
from dataclasses import dataclass

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import assertions, messages, stacks

__all__ = ["MASKING", "Signature", "has_text", "headline", "sign"]

# Raise this whenever a failure would be signed differently: stored signatures are then redone.
MASKING = 2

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


def sign(failure: Failure) -> Signature:
    said = messages.read(failure)
    frames = stacks.read(said.trace)
    own = stacks.in_test_file(frames, failure)
    raiser = next((frame for frame in frames if not frame.in_library), None)

    essence = [said.type, *assertions.essence(said, raiser.statement if raiser else "")]
    opening = " ".join([said.type, *said.lines[:1]]).lower()
    if raiser and own and raiser not in own and not any(w in opening for w in _INTERRUPTIONS):
        essence.append(raiser.function)
    digest = hashlib.sha256("\n".join(essence).encode(errors="replace")).hexdigest()[:16]

    kind = assertions.operator(said) or said.type
    # Jest names a frame after what it calls, which may be the matcher or Jest itself.
    unnamed = {""} if said.python else {"", kind.rpartition(".")[2], *_JEST_GLOBALS}
    names = dict.fromkeys(f.function[:_NAME_CHARS] for f in own if f.function not in unnamed)
    functions = " < ".join(list(names)[:_FUNCTIONS_NAMED])
    if not kind and not functions:
        return Signature(digest, digest)
    kind = kind[:_NAME_CHARS] or "failure"
    return Signature(digest, f"{kind} in {functions}" if functions else kind)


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
