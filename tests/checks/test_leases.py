import json
from dataclasses import replace
from datetime import date, timedelta

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.leases import (
    Lease,
    lease_end,
    lease_problems,
    new_row_problems,
    read_leases,
    ticket_issue,
    write_leases,
)
from flakewarden.checks.gate.policy import Policy

TODAY = date(2027, 1, 4)
LEASE = Lease(
    test_id="tests/test_a.py::test_é",
    owner="@maintainer",
    reason="clock skew, #12",
    expires_on=date(2027, 1, 14),
    leased_on=date(2026, 12, 31),
    failure_rate={"alone": "0/50", "in_suite": "6/50"},
    locations=("AssertionError in test_é",),
)
FILE = """{"leases": [
  {"test_id": "a",
   "owner": "@maintainer",
   "reason": "slow [really], \\"#12\\"",
   "expires_on": "2027-01-14"}
]}
"""


def test_writing_sorts_and_loses_nothing():
    short = Lease(test_id='a "b"\n', expires_on=TODAY)
    adopted = replace(LEASE, test_id="z", adopted=True, renewals=2)
    data = write_leases([adopted, LEASE, short])
    assert read_leases(data) == (short, LEASE, adopted)
    assert write_leases(read_leases(data)) == data
    assert list(json.loads(data)["leases"][0]) == ["test_id", "owner", "reason", "expires_on"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    saved = write_leases([LEASE]).decode().replace("\n", "\r\n").encode(encoding)
    assert read_leases(saved) == (LEASE,)


def test_only_no_file_or_an_empty_list_means_no_leases():
    assert read_leases(None) == read_leases(write_leases([])) == ()


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (FILE, " \n", 1, "the file is empty"),
        (FILE, "{}", 1, "'leases' is missing"),
        (FILE, "[]", 1, 'inside {"leases": [...]}'),
        (FILE, '{"leases": null}', 1, "a list"),
        pytest.param(FILE, "[" * 100_000, 1, "too deeply nested", id="nested"),
        ('"leases"', '"Leases"', 1, "the nearest is 'leases'"),
        ("\n]}", '\n], "leases": []}', 6, "'leases' is given twice, first on line 1"),
        ('"reason"', '"owner"', 4, "'owner' is given twice, first on line 3"),
        ("\n]}", ',\n{"test_id": "a", "expires_on": "2027-01-01"}]}', 6, "leased twice"),
        ('   "owner"', '<<<<<<< HEAD\n   "owner"', 3, "merge-conflict marker"),
        ('14"}', '14"},', 5, "trailing comma"),
        ('14"}', '14",\n}', 5, "trailing comma"),
        ('"a",', '"a", // why', 2, "no comments"),
        ('"@maintainer"', "“@maintainer”", 3, "curly quotes"),
        ('"@maintainer"', "'@maintainer'", 3, "double quotes"),
        ('"@maintainer"', '["@maintainer"]', 3, "'owner' should be text"),
        ('"expires_on"', '"expires"', 5, "the nearest is 'expires_on'"),
        (',\n   "expires_on": "2027-01-14"', "", 2, "'expires_on' is missing"),
        ("2027-01-14", "01/02/2027", 5, "YYYY-MM-DD; it is '01/02/2027'"),
        ("2027-01-14", "2027-01-14T23:00:00-08:00", 5, "YYYY-MM-DD"),
        ("2027-01-14", "2027-02-30", 5, "no day of the calendar"),
        ('"a",', '" ",', 2, "'test_id' is empty"),
        ('"a",', '"a", "failure_rate": {"insuite": "1/2"},', 2, "the nearest is 'in_suite'"),
        ('"a",', '"a", "failure_rate": {"alone": "7/5"},', 2, "failures/runs"),
        ('"a",', '"a", "failure_rate": 0.1,', 2, "should look like"),
        ('"a",', '"a", "renewals": -1,', 2, "greater than or equal to 0"),
        ("\n]}\n", "", 5, "not JSON"),
    ],
)
def test_a_broken_file_is_refused_with_its_line_and_cause(old, new, line, cause):
    with pytest.raises(BadInput) as refusal:
        read_leases(FILE.replace(old, new).encode())
    assert str(refusal.value).startswith(f"ci/flake_leases.json, line {line}: ")
    assert cause in str(refusal.value)


@pytest.mark.parametrize("owner", ["", '"owner": "",', '"owner": null,', '"owner": " @ ",'])
def test_a_row_without_an_owner_loads_and_is_invalid(owner):
    (lease,) = read_leases(FILE.replace('"owner": "@maintainer",', owner).encode())
    assert [problem.code for problem in lease_problems(lease, Policy(), TODAY)] == ["no-owner"]


@pytest.mark.parametrize(
    ("changes", "codes"),
    [
        ({}, []),
        ({"expires_on": TODAY}, []),
        ({"expires_on": date(2027, 1, 3)}, ["expired"]),
        ({"expires_on": date(2027, 1, 15)}, ["too-long"]),
        ({"expires_on": date(2027, 1, 18), "leased_on": None}, []),
        ({"expires_on": date.max, "leased_on": None}, ["too-long"]),
        ({"expires_on": date(2099, 1, 2), "leased_on": date(2099, 1, 1)}, ["too-long"]),
        ({"expires_on": date(2027, 1, 19), "leased_on": date(2027, 1, 5)}, []),
        ({"expires_on": date(2027, 2, 25), "adopted": True}, []),
        ({"expires_on": date(2027, 2, 26), "adopted": True}, ["too-long"]),
        ({"expires_on": date(2027, 2, 25), "adopted": True, "renewals": 1}, ["too-long"]),
        ({"owner": "TBD"}, ["no-owner"]),
        ({"reason": "flaky on CI"}, ["no-ticket"]),
        ({"reason": "fails on UTF-8 input, colour #12ab34"}, ["no-ticket"]),
        ({"reason": "see PAY-7"}, []),
        ({"reason": "see https://github.com/other/repo/issues/7"}, []),
        ({"reason": "Auto_Quarantined, #12"}, ["waiver"]),
        ({"reason": "see the agent’s diff"}, ["waiver", "no-ticket"]),
        ({"reason": "the reagent skips a step, #12"}, []),
    ],
)
def test_what_makes_a_lease_invalid(changes, codes):
    problems = lease_problems(replace(LEASE, **changes), Policy(), TODAY)
    assert [problem.code for problem in problems] == codes
    assert all(problem.message for problem in problems)


def test_the_policy_sets_the_term_the_tickets_and_the_waivers():
    policy = Policy(lease_days=7, ticket_pattern=r"bug \d+", waiver_phrases=("robot",))
    problems = lease_problems(replace(LEASE, reason="Robot says bug 4"), policy, TODAY)
    assert [problem.message for problem in problems] == [
        "it runs 14 days from 2026-12-31, and the policy allows 7",
        "its reason reads as an agent's waiver ('robot'): say why the test fails",
    ]


def test_a_new_row_needs_its_date_and_a_rate():
    assert new_row_problems(LEASE) == ()
    bare = replace(LEASE, leased_on=None, failure_rate={"in_ci": "0/0"})
    assert [problem.code for problem in new_row_problems(bare)] == ["no-date", "no-rate"]


@pytest.mark.parametrize(
    ("reason", "number"),
    [
        ("skew (#12).", 12),
        ("Acme/Shop#12", 12),
        ("other/shop#7, tracked in #12", 12),
        ("https://github.com/acme/shop/issues/12#issuecomment-5", 12),
        ("https://github.com/other/shop/issues/12", None),
        ("https://example.com/acme/shop#12", None),
        ("PAY-12", None),
    ],
)
def test_the_ticket_is_an_issue_of_this_repository(reason, number):
    assert ticket_issue(replace(LEASE, reason=reason), "acme/shop") == number


def test_a_lease_ends_on_its_last_monday_to_thursday():
    for start in (TODAY + timedelta(offset) for offset in range(7)):
        for days in range(1, 16):
            term = [start + timedelta(day) for day in range(1, days + 1)]
            weekdays = [day for day in term if day.isoweekday() <= 4]
            assert lease_end(start, days) == (weekdays or term)[-1]
