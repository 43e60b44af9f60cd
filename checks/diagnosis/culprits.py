"""The state or call at fault, and the line that brings it in."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

StateKind = Literal[
    "global",
    "attribute",
    "fixture",
    "cache",
    "mock",
    "timer",
    "variable",
    "folder",
    "file",
    "arguments",  # the runner's own command line, which the test reads
    "statement",  # a line whose leaving out undoes state that is out of sight
]
EntryKind = Literal["clock", "generator", "set", "network", "port", "path", "sleep", "work"]


class Frame(BaseModel):
    """A line of the project that was running."""

    model_config = ConfigDict(frozen=True)

    file: str  # from the repository's root
    line: int
    function: str = ""


class Culprit(BaseModel):
    """One thing whose undoing changed the test's outcome."""

    model_config = ConfigDict(frozen=True)

    kind: StateKind | EntryKind
    name: str  # as the code would write it, such as `geom.eps` or `datetime.now()`
    file: str | None = None
    line: int | None = None
    test: str | None = None  # in which that line ran; None while modules were imported
    # What a repair needs. It may hold the project's values, so it never leaves the process.
    stack: tuple[Frame, ...] = Field(default=(), exclude=True)  # outermost first
    clues: dict[str, Any] = Field(default={}, exclude=True)
