"""The rows of `ci/flake_decisions.json`, which close what no fix can explain."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Annotated

from pydantic import AfterValidator, StrictBool, TypeAdapter, with_config

from flakewarden.checks.text.documents import refusal, shown
from flakewarden.checks.text.rows import NO_OTHER_KEYS, Day, Filled, read_rows, write_json

DECISIONS_PATH = "ci/flake_decisions.json"


def _failure_id(text: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{12}", failure := text.strip().lower()):
        raise ValueError(f"should be a failure's id, 12 hexadecimal digits; it is {shown(text)}")
    return failure


def read_run_url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]+/\S+", url := text.strip()):
        raise ValueError(f"should be the URL of one CI attempt; it is {shown(text)}")
    return url


@with_config(NO_OTHER_KEYS)
@dataclass(frozen=True, kw_only=True)
class Decision:
    """One row: a ruling on a test or on a CI attempt, which takes a maintainer's approval."""

    test_id: Filled | None = None
    failures: tuple[Annotated[str, AfterValidator(_failure_id)], ...] = ()
    run: Annotated[str, AfterValidator(read_run_url)] | None = None
    reason: Filled
    decided_on: Day
    coverage_lost: Filled | None = None  # given when the test is deleted
    reset_looks: StrictBool = False  # the test has used up its looks, and may start again


@with_config(NO_OTHER_KEYS)
@dataclass(frozen=True)
class _File:
    decisions: tuple[Decision, ...]


_MODEL = TypeAdapter(_File)


def read_decisions(data: bytes | None) -> tuple[Decision, ...]:
    if data is None:
        return ()
    file, line_of = read_rows(DECISIONS_PATH, "decisions", _MODEL, data)
    for index, decision in enumerate(file.decisions):
        if cause := _fault(decision):
            raise refusal(DECISIONS_PATH, line_of(("decisions", index)), cause)
    return file.decisions


def write_decisions(decisions: Iterable[Decision]) -> bytes:
    ordered = sorted(decisions, key=lambda row: (row.test_id or "", row.run or "", row.decided_on))
    rows = [{key: value for key, value in asdict(row).items() if value} for row in ordered]
    return write_json({"decisions": rows})


def _fault(decision: Decision) -> str | None:
    about_test = decision.failures or decision.coverage_lost or decision.reset_looks
    if decision.run and (decision.test_id or about_test):
        return "a row with 'run' closes a whole CI attempt, and takes only a reason and a date"
    if not decision.run and not decision.test_id:
        return "a row needs 'test_id' with 'failures', or else 'run'"
    if decision.test_id and not about_test:
        return "a row with 'test_id' needs 'failures', the ids of the failures that it closes"
    return None
