"""What our hooks write from inside a framework: JSON Lines, so that a crash loses little.

The first row names the framework (`runner`, `runtime`), and holds the time so that no two records
share a digest. A test is named by `file`, `name` and perhaps `project`; where there are no files,
`class` stands for `file`. The other rows are:

- `outcome`: a test's result, with `faults`, `earlier` and `line`. A fault `{"crash": true}` is the
  death of its process, and `{"hang": true}` a stop while it ran. With `outside`, it is the failure
  of the group that the row names: of the file if the name is empty, and of the suite if both are.
- `start`, in seconds since the epoch: the test, or with `outside` the group, is running. Its result
  or a row with `done` ends that. Such a row's `faults` count if the test is never reported as run.
- `problem`: why the run is incomplete.
- `set_aside`: the hook let the framework exit 0, as `run` had said that it may.
- `end`: whether the framework finished.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports.model import CRASH, HANG, Fault, Report, ReportedTest, storable

_Row = dict[str, Any]


@dataclass(frozen=True)
class Stop:
    """The end of a command that something else ended, which is no crash."""

    at: float
    patience: float = 0  # seconds that any test may take without having hung


def read_record(data: bytes, stop: Stop | None = None) -> Report:
    whole_lines = data.split(b"\n")[:-1]
    try:
        header, *rows = json.loads(b"[" + b",".join(whole_lines) + b"]")
        framework, finished = header["runner"], any(row.get("end") for row in rows)
        results = [row for row in rows if "outcome" in row] + _unreported(rows)
        if stop:
            results += _hung(rows, stop)
        elif not finished:
            results.append(_crashed(rows))
        cases = [_case(row) for row in results]
        report = Report(
            f"{framework}'s record",
            hashlib.sha256(data).hexdigest(),
            framework,
            header["runtime"],
            cases,
            [row["problem"] for row in rows if "problem" in row],
            recorded=True,
            finished=finished,
            set_aside=any(row.get("set_aside") for row in rows),
            started=_started(rows, results, cases),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"the framework's record is damaged: {error}") from error
    if not report.finished:
        report.problems.append(f"{framework} ended before it had finished its run")
    return report


def _key(row: _Row) -> tuple[object, ...]:
    return *map(row.get, ("file", "class", "name")), row.get("project") or ""


def _started(
    rows: Sequence[_Row], results: Sequence[_Row], cases: Sequence[ReportedTest]
) -> list[ReportedTest]:
    by_key = {_key(row): case for row, case in zip(results, cases, strict=True) if not case.outside}
    return [case for row in rows if "start" in row and (case := by_key.get(_key(row)))]


def _unreported(rows: Sequence[_Row]) -> list[_Row]:
    """The failures that a process took with it when it died."""
    lost = {_key(row): row for row in rows if "done" in row and row.get("faults")}
    for row in rows if lost else ():
        if row.get("outcome") in ("passed", "failed"):
            lost.pop(_key(row), None)
    return [row | {"outcome": "failed"} for row in lost.values()]


def _running(rows: Sequence[_Row]) -> list[_Row]:
    """What had started and not ended. A group counts only while no test of its file does."""
    running: dict[tuple[object, ...], _Row] = {}
    for row in rows:
        key = _key(row)
        if "start" in row:
            running[key] = row
        elif "outcome" in row or "done" in row:
            running.pop(key, None)
    busy = {key[:2] for key, row in running.items() if not row.get("outside")}
    return [row for key, row in running.items() if not row.get("outside") or key[:2] not in busy]


def _crashed(rows: Sequence[_Row]) -> _Row:
    """The failure of what was running. If several things were, none of them is blamed."""
    running = _running(rows)
    subject = running[0] if len(running) == 1 else {"outside": True}
    return subject | {"outcome": "failed", "faults": [asdict(CRASH)]}


def _hung(rows: Sequence[_Row], stop: Stop) -> Iterator[_Row]:
    """The failures of what had been running twice as long as anything before it took.

    Any other test only happened to be running when a job was cancelled or ran out of time.
    """
    starts = sorted(row["start"] for row in rows if "start" in row)
    longest = max((later - start for start, later in pairwise(starts)), default=0)
    for row in _running(rows):
        if stop.at - row["start"] > max(2 * longest, stop.patience):
            yield row | {"outcome": "failed", "faults": [asdict(HANG)]}


def fold_reruns(records: Sequence[Report]) -> None:
    """Counts a pass in a later record as a retry.

    For a command that succeeded, such as `pytest || pytest --lf`: a later pass was a retry.
    """
    passed_later: set[tuple[str, str]] = set()
    for record in reversed(records):
        for case in record.cases:
            if case.faults and (record.runtime, case.id) in passed_later:
                case.outcome, case.earlier, case.faults = "passed", case.earlier + case.faults, ()
        passed_later |= {
            (record.runtime, case.id) for case in record.cases if case.outcome == "passed"
        }


def _faults(rows: Sequence[_Row] | None) -> tuple[Fault, ...]:
    return tuple(
        CRASH if row.get("crash") else HANG if row.get("hang") else Fault(**row)
        for row in rows or ()
    )


def _case(row: _Row) -> ReportedTest:
    return ReportedTest(
        row.get("class") or row.get("file") or "",
        storable(row.get("name") or ""),
        row["outcome"],
        row.get("file") or None,
        row.get("line"),
        project=row.get("project") or "",
        faults=(_faults(row.get("faults")) or (Fault(),)) if row["outcome"] == "failed" else (),
        earlier=_faults(row.get("earlier")),
        outside=bool(row.get("outside")),
    )
