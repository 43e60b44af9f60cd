"""What our hooks write from inside a framework: JSON Lines, so that a crash loses little.

The first row names the framework, and holds the time so that no two records share a digest. Then
come tests and problems, and `{"end": true}` if it finished.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports.model import Fault, Report, ReportedTest, storable


def read_record(data: bytes) -> Report:
    whole_lines = data.split(b"\n")[:-1]
    try:
        header, *rows = json.loads(b"[" + b",".join(whole_lines) + b"]")
        framework = header["runner"]
        report = Report(
            f"{framework}'s record",
            hashlib.sha256(data).hexdigest(),
            framework,
            header["runtime"],
            [_case(row) for row in rows if "outcome" in row],
            [row["problem"] for row in rows if "problem" in row],
            recorded=True,
            finished=any(row.get("end") for row in rows),
        )
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"the framework's record is damaged: {error}") from error
    if not report.finished:
        report.problems.append(f"{framework} ended before it had finished its run")
    return report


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


def _case(row: dict[str, Any]) -> ReportedTest:
    faults = tuple(Fault(**fault) for fault in row.get("faults") or ())
    return ReportedTest(
        row["file"],
        storable(row["name"]),
        row["outcome"],
        row["file"],
        row.get("line"),
        project=row.get("project", ""),
        faults=(faults or (Fault(),)) if row["outcome"] == "failed" else (),
        earlier=tuple(Fault(**fault) for fault in row.get("earlier") or ()),
    )
