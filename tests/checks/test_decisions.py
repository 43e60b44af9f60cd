import json
from datetime import date

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.decisions import Decision, read_decisions, write_decisions

WHY = {"reason": "an outage", "decided_on": date(2027, 1, 4)}
RUN = "https://github.com/acme/shop/actions/runs/7/attempts/1"


def file_with(row):
    return f'{{"decisions": [\n{json.dumps(WHY | row, default=str)}]}}'.encode()


def test_every_kind_of_decision_survives_writing():
    rows = (
        Decision(run=RUN, **WHY),
        Decision(test_id="a", failures=("0123456789ab",), coverage_lost="refunds", **WHY),
        Decision(test_id="a", reset_looks=True, **WHY),
    )
    assert read_decisions(write_decisions(rows[1:] + rows[:1])) == rows
    assert read_decisions(None) == ()


def test_failure_ids_may_be_in_capitals():
    (row,) = read_decisions(file_with({"test_id": "a", "failures": ["0123456789AB"]}))
    assert row.failures == ("0123456789ab",)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({}, "needs 'test_id' with 'failures', or else 'run'"),
        ({"test_id": "a"}, "needs 'failures'"),
        ({"test_id": "a", "run": RUN}, "closes a whole CI attempt"),
        ({"test_id": "a", "failures": ["12"]}, "12 hexadecimal digits"),
        ({"test_id": "a", "failure": []}, "the nearest is 'failures'"),
        ({"run": "7"}, "the URL of one CI attempt"),
        ({"run": RUN, "reason": " "}, "'reason' is empty"),
    ],
)
def test_a_row_that_decides_nothing_is_refused(row, cause):
    with pytest.raises(BadInput, match=rf"flake_decisions\.json, line 2: .*{cause}"):
        read_decisions(file_with(row))
