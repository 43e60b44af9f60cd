"""The names of the shims that come with Flakewarden, such as `builtin:pause.py`.

A name stands wherever a shim's path does. Attempts keep these names, so none may change.
"""

import re
from dataclasses import dataclass
from typing import Literal

from flakewarden.checks.errors import BadInput
from flakewarden.checks.text.documents import shown

Language = Literal["py", "cjs"]

_PREFIX = "builtin:"
_TRACED, _ALONE = f"{_PREFIX}traced:", "alone"
_FOR_EACH = f"{_PREFIX}each:"
_PLAIN = ("pause", "pause-and-wait", "offline", "isolated", "leap-day", "month-end")
_NUMBERED = ("new-year", "midweek", "stall", "seed")
_NAME = re.compile(
    rf"{_PREFIX}(?:({'|'.join(_PLAIN)})|({'|'.join(_NUMBERED)})-([1-9][0-9]{{0,8}}))\.(py|cjs)"
)


@dataclass(frozen=True)
class Builtin:
    """The name of a built-in shim, in its parts."""

    kind: str
    language: Language
    number: int = 0

    def __str__(self) -> str:
        number = f"-{self.number}" if self.number else ""
        return f"{_PREFIX}{self.kind}{number}.{self.language}"


def is_builtin(preload: str | None) -> bool:
    """Whether this names a built-in shim, whose bytes come from us and not the repository."""
    return preload is not None and preload.startswith(_PREFIX)


def read_builtin(preload: str) -> Builtin:
    if not (found := _NAME.fullmatch(preload)):
        kinds = ", ".join([*_PLAIN, *(f"{kind}-N" for kind in _NUMBERED)])
        raise BadInput(
            f"{shown(preload)} is not a built-in shim: write {_PREFIX}KIND.py for Python or "
            f"{_PREFIX}KIND.cjs for Node, where KIND is one of {kinds}"
        )
    return Builtin(found[1] or found[2], "py" if found[4] == "py" else "cjs", int(found[3] or 0))


def traced(preload: str | None, language: Language) -> str:
    """The name of a built-in shim with the hooks that trace entries, or of those hooks alone.

    Only a diagnosis's own runs go by it: `read_builtin` refuses it in a request.
    """
    return _TRACED + (preload.removeprefix(_PREFIX) if preload else f"{_ALONE}.{language}")


def read_traced(preload: str) -> Builtin | None:
    """The shim that a name from `traced` stands for, whose kind is empty for the hooks alone."""
    if (name := preload.removeprefix(_TRACED)) == preload:
        return None
    if name.startswith(_ALONE):
        return Builtin("", "py" if name.endswith(".py") else "cjs")
    return read_builtin(_PREFIX + name)


def for_each_test(preload: str) -> str:
    """The name of a built-in shim that acts anew in each test. Only a sweep goes by it."""
    return _FOR_EACH + preload.removeprefix(_PREFIX)


def read_for_each(preload: str) -> Builtin | None:
    name = preload.removeprefix(_FOR_EACH)
    return None if name == preload else read_builtin(_PREFIX + name)
