"""What a command's exit code and reports leave for leases to settle."""

import json

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.reports.completeness import standing_of
from flakewarden.checks.reports.record import Stop, read_record
from flakewarden.checks.reports.replays import passes_of_old_reports
from tests.jobs import junit

FAILS = {"file": "a.py", "name": "t", "outcome": "failed"}
END = {"end": True}


def xml(text, name="r.xml"):
    return identify(read_junit([text.encode()], name), Paths())


def record(*rows, stop=None):
    lines = (f"{json.dumps(row)}\n" for row in ({"runner": "pytest", "runtime": "py3"}, *rows))
    return identify(read_record("".join(lines).encode(), stop), Paths())


def standing(code, *reports, script=None):
    return standing_of(code, reports, summarise(reports), command=["tool"], script=script)


@pytest.mark.parametrize(
    ("code", "inside", "problem"),
    [(0, "", ""), (1, "<failure/>", ""), (1, "", "no test in"), (6, "<failure/>", "exited 6")],
)
def test_the_exit_code_must_say_what_the_report_says(code, inside, problem):
    found = standing(code, xml(junit(t=inside))).problem or ""
    assert (problem in found, bool(found)) == (True, bool(problem))


def test_a_report_of_an_unknown_producer_is_no_evidence_that_every_test_ran():
    assert not standing(1, xml(junit(t="<failure/>", later=""))).whole


def test_a_scripts_exit_code_may_be_any_steps():
    assert "`make` may have" in standing(1, xml(junit(t="<failure/>")), script="make").obstacle


def test_where_a_hook_was_inside_red_never_turns_green():
    assert standing(1, record(FAILS, END)).obstacle
    set_aside = record(FAILS, {"set_aside": True}, END)
    assert "apart from its leased tests" in standing(1, set_aside).problem
    passed = standing(0, set_aside)
    assert (passed.exit_code, passed.problem, passed.obstacle) == (1, None, None)


def start(name, at, **more):
    return {"file": "a.py", "name": name, "start": at, **more}


def passes(name):
    return {"file": "a.py", "name": name, "outcome": "passed"}


@pytest.mark.parametrize(
    ("rows", "stop", "blamed"),
    [
        ([start("t", 0)], None, ["a.py::t"]),
        ([start("", 0, outside=True), start("t", 0)], None, ["a.py::t"]),
        ([start("", 0, outside=True), start("t", 0), passes("t")], None, ["a.py::(outside tests)"]),
        ([start("t", 0), passes("t")], None, ["(outside tests)"]),
        ([start("t", 0), start("u", 0)], None, ["(outside tests)"]),
        ([start("t", 0), passes("t"), start("u", 10)], Stop(31), ["a.py::u"]),
        # The suite ran out of time, or the job was cancelled, and this test was only running.
        ([start("t", 0), passes("t"), start("u", 10)], Stop(29), []),
        ([start("t", 0), passes("t"), start("u", 10)], Stop(69, patience=60), []),
    ],
)
def test_whose_failure_an_unfinished_record_is(rows, stop, blamed):
    results = summarise([record(*rows, stop=stop)])
    assert (sorted(results.failed), bool(results.problems)) == (blamed, True)


def test_an_error_outside_any_test_is_its_suites():
    text = '<testsuite name="{}"><testcase classname="C" name="t"/><error/></testsuite>'
    blamed = [summarise([xml(text.format(name))]).failed for name in ("C", "all")]
    assert blamed == [{"C::(outside tests)"}, {"(outside tests)"}]


def test_a_name_in_two_reports_is_shared_unless_its_file_shows_one_test():
    text = '<testsuite><testcase classname="C" name="t" file="{}"><failure/></testcase></testsuite>'
    pairs = [("", ""), ("a/C.x", "b/C.x"), ("a/C.x", "a/C.x")]
    shared = [summarise([xml(text.format(file)) for file in two]).ambiguous for two in pairs]
    assert shared == [("C::t",), ("C::t",), ()]


def test_only_a_report_that_dates_itself_before_the_command_may_be_a_replay():
    text = '<testsuite timestamp="{}"><testcase name="{}"/><testcase name="both"/></testsuite>'
    dates = {"old": "1970-01-02T00:00:00Z", "new": "1970-01-09T00:00:00Z", "odd": "yesterday"}
    reports = [xml(text.format(date, name)) for name, date in dates.items()]
    assert passes_of_old_reports(reports, 5 * 86_400) == {reports[0].digest: {"old"}}
