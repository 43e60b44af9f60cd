"""What a framework's hook is asked about leaked state, and what it answers.

The orders are `{"state": {"stage": 0, "undo": [ids], "follow": [ids]}}`. The hook lists what has
changed by the time that the test starts (under `twice`, starts again), and undoes those in `undo`.
It answers `{"state": {"changes": [...], "stages": 1}}`, with the likelier changes first. A hook
with several stages looks further afield in each. The last of them may watch imports, so it is never
run in a fork. With `at_import` in the orders, the other tests' imports are enough, and no stage is.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from flakewarden.checks.diagnosis.culprits import Frame, StateKind

_MOST_CHANGES, _MOST_STAGES, _MOST_FRAMES = 2000, 5, 50
_LONGEST_NAME, _LONGEST_PATH, _LONGEST_CLUES = 200, 1000, 20_000
_Id = Annotated[str, Field(min_length=1, max_length=1000)]


class Change(BaseModel):
    """One thing that differs from what the test would have found alone."""

    id: _Id  # the same in every process
    kind: StateKind
    name: Annotated[str, Field(min_length=1)]
    within: _Id | None = None  # a change that it is a part of, as a key is of a dictionary
    test: Annotated[str, Field(max_length=2000)] | None = None  # in which it was made
    stack: tuple[Frame, ...] = ()  # if it was followed: the project's frames, outermost first
    remark: Annotated[str, Field(max_length=200, pattern="^[ -~]*$")] = ""  # for the evidence
    clues: dict[str, Any] = {}


@dataclass(frozen=True)
class Answer:
    changes: Mapping[str, Change]  # by id
    stages: int


def orders(
    stage: int, undo: Sequence[str], follow: Sequence[str], at_import: bool = False
) -> dict[str, Any]:
    return {"state": {"stage": stage, "undo": [*undo], "follow": [*follow], "at_import": at_import}}


def read_answer(traced: Mapping[str, Any]) -> Answer:
    """What is sound in an answer. The project's own code could have written any of it."""
    state = traced.get("state")
    listed, stages = (
        state.get(key) if isinstance(state, dict) else None for key in ("changes", "stages")
    )
    changes: dict[str, Change] = {}
    for change in _sound(listed[:_MOST_CHANGES] if isinstance(listed, list) else []):
        changes.setdefault(change.id, change)
    return Answer(changes, min(stages, _MOST_STAGES) if isinstance(stages, int) else 1)


def _sound(listed: list[Any]) -> Iterator[Change]:
    for entry in listed:
        with suppress(ValidationError, RecursionError):
            change = Change.model_validate(entry)
            name = "".join(mark if mark.isprintable() else " " for mark in change.name)
            stack = [*filter(_is_in_repository, change.stack)]
            del stack[_MOST_FRAMES // 2 : -_MOST_FRAMES // 2]
            clues = change.clues if len(json.dumps(change.clues)) <= _LONGEST_CLUES else {}
            yield change.model_copy(
                update={"name": name[:_LONGEST_NAME], "stack": tuple(stack), "clues": clues}
            )


def _is_in_repository(frame: Frame) -> bool:
    return (
        0 < frame.line < 2**31
        and len(frame.file) <= _LONGEST_PATH
        and frame.file.isprintable()
        and not {"", ".", ".."} & {*frame.file.split("/")}
    )
