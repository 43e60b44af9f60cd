"""What can be told from a failing input as its framework prints it."""

import re
from hashlib import sha256

from flakewarden.checks.runs.upload import Counterexample

# Hypothesis names its arguments, and numbers what a test draws as it goes.
_LABEL = re.compile(r"^(?:\w+=|Draw \d+(?: \(.*?\))?: )", re.MULTILINE)
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-fA-F]+(?=>)")
_EMPTY = re.compile(
    r"""|b?''|""|\[\]|\{\}|\(\)|(?:frozen)?set\(\)|new (?:Map|Set)\(\[\]\)|\{__proto__:null\}"""
    r"|0|0\.0|0n|None|null|undefined|[Ff]alse"
)


def counterexample(first: str, shrunk: str) -> Counterexample:
    return Counterexample(
        shrunk=shrunk,
        first=first,
        shrunk_size=_size(shrunk),
        first_size=_size(first),
        digest=sha256(_ADDRESS.sub("", shrunk).encode()).hexdigest()[:16],
    )


def is_nothing(found: Counterexample) -> bool:
    """Whether every argument is the simplest of its kind, so that any input at all may fail."""
    return all(_EMPTY.fullmatch(value) for value in _values(found.shrunk))


def is_halved(found: Counterexample) -> bool:
    return found.first_size > 0 and 2 * found.shrunk_size <= found.first_size


def _values(text: str) -> list[str]:
    return [line.strip() for line in _LABEL.sub("", text).split("\n")]


def _size(text: str) -> int:
    return sum(map(len, _values(text)))
