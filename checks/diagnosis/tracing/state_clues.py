"""What pytest's hook tells a repair about leaked state: the shape of `Culprit.clues`."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from flakewarden.checks.diagnosis.culprits import Culprit

What = Literal[
    "value",  # at `path`, below `module` or the value of `fixture`
    "cache",  # of the function at `path`, which has `cache_clear()`
    "iterator",  # at `path`, and advanced: an open file, a counter or the like
    "parameter",  # at `path`, below the value that `parametrize` gives the argument `subject`
    "variable",  # of the environment
    "cwd",
    "file",
    "folder",
    "module",  # an entry of `sys.modules`
    "logger",  # `path` is one attribute: level, handlers, filters, propagate or disabled
    "logging.disable",
    "decimal",  # the context; `path` is one attribute, such as prec
    "random",  # the module's own generator, or the one at `path`
    "numpy.random",
    "loop",  # asyncio's current one
    "thread",  # or a timer, left running
    "signal",
    "locale",
    "setting",  # another of the process, which the function `subject` sets
    "statement",  # the state is out of sight, but leaving out the culprit's line undoes it
]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class Step(_Model):
    """One step from an object to another that it holds."""

    # An item is `[name]`. A default is a function's, and a closure is one of its free variables.
    by: Literal["attribute", "item", "default", "closure"]
    name: str  # for an item, its key's `repr`; "" if code cannot write that key


class Fixture(_Model):
    name: str
    scope: str
    file: str | None = None  # None unless it is the project's
    line: int | None = None  # of its first decorator


class PythonClues(_Model):
    """Where a piece of state lives, and what happened to it."""

    language: Literal["python"]
    what: What
    # The name of the variable, logger ("" for the root), module, signal, thread or setter. For a
    # file or folder, its path: from the repository's root, `~/`, `$TMPDIR/` or `/`.
    subject: str = ""
    module: str = ""  # by its dotted name; "" if the path starts at `fixture`
    module_file: str | None = None  # None unless it is the project's
    path: tuple[Step, ...] = ()
    # Of the path's last step. A file that was written to is mutated.
    change: Literal["rebound", "added", "removed", "mutated"] = "mutated"
    neighbours: int = 0  # other attributes of the same holder that were set as well
    is_inherited: bool = False  # an attribute that was added hides one of a class
    # The inherited `reset...` and `clear...` methods of the first object with a private step.
    resets: tuple[str, ...] = ()
    keys: tuple[Step, ...] = ()  # what changed in a mutated dictionary or object
    type: str = ""  # of the value, before if there was one: `list`, `collections.deque`
    holder_type: str = ""  # of what has the last step: `module`, `type`, `dict`, `shop.Cart`
    # Each is a `repr`, given only for a small literal. An empty list or the like is one.
    before: str | None = None
    after: str | None = None
    fixture: Fixture | None = None  # that built it

    @property
    def is_on_disk(self) -> bool:
        return self.what in ("file", "folder")

    @property
    def is_new(self) -> bool:
        """Whether reading it would have failed before."""
        return self.change == "added" and not self.is_inherited


def with_neighbours(clues: dict[str, Any], every: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The clues of one change, told of the others. `every` has its own too."""
    if not (holder := _holder(clues)):
        return clues
    return clues | {"neighbours": max([*map(_holder, every)].count(holder) - 1, 0)}


def _holder(given: dict[str, Any]) -> tuple[str, Fixture | None, tuple[Step, ...]] | None:
    """What had an attribute replaced."""
    clues = _read(given)
    if not clues or (clues.what, clues.change) != ("value", "rebound") or not clues.path:
        return None
    is_attribute = clues.path[-1].by == "attribute"
    return (clues.module, clues.fixture, clues.path[:-1]) if is_attribute else None


def python_clues(culprit: Culprit) -> PythonClues | None:
    """The culprit's clues, if they are of state in Python."""
    return _read(culprit.clues)


def _read(clues: dict[str, Any]) -> PythonClues | None:
    try:
        return PythonClues.model_validate(clues)
    except ValidationError:
        return None
