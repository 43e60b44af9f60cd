"""Whatever is done to a file, its reader gives a result or names a cause. It never crashes."""

from datetime import date
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.leases import Lease, read_leases, write_leases
from flakewarden.checks.reports import read_junit

SEEDED = settings(derandomize=True, database=None, deadline=None)
TEXT = st.text(min_size=1, max_size=20).filter(lambda text: text == text.strip())
LEASES = st.lists(
    st.builds(Lease, test_id=TEXT, owner=TEXT, reason=TEXT, expires_on=st.dates(date(2000, 1, 1))),
    max_size=4,
    unique_by=lambda lease: lease.test_id,
)
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)
CASES = st.lists(st.tuples(NAMES, st.sampled_from(["", "<failure/>", "<error/>", "<skipped/>"])))


def report(cases):
    written = (f"<testcase name={quoteattr(name)}>{inner}</testcase>" for name, inner in cases)
    return f"<testsuite>{''.join(written)}</testsuite>".encode()


def damaged(data, content):
    start = data.draw(st.integers(0, len(content)))
    end = data.draw(st.integers(start, min(start + 9, len(content))))
    return content[:start] + data.draw(st.binary(max_size=4)) + content[end:]


@SEEDED
@given(LEASES)
def test_leases_come_back_as_they_were_written(leases):
    assert set(read_leases(write_leases(leases))) == set(leases)


@SEEDED
@given(LEASES.filter(bool), st.data())
def test_a_damaged_lease_file_never_reads_as_empty(leases, data):
    try:
        found = read_leases(damaged(data, write_leases(leases)))
    except BadInput as error:
        found = str(error).startswith("ci/flake_leases.json")
    assert found


@SEEDED
@given(CASES)
def test_every_case_of_a_report_is_read_with_its_outcome(cases):
    outcomes = {"": "passed", "<skipped/>": "skipped"}
    read = [(case.name, case.outcome) for case in read_junit([report(cases)], "r.xml").cases]
    assert read == [(name, outcomes.get(inner, "failed")) for name, inner in cases]


@SEEDED
@given(CASES, st.data())
def test_a_report_that_is_cut_short_is_refused(cases, data):
    whole = report(cases)
    with pytest.raises(BadInput):
        read_junit([whole[: data.draw(st.integers(0, len(whole) - 1))]], "r.xml")
