"""mocha's two JUnit reporters, in small reports that are shaped as they write them."""

import json
from xml.sax.saxutils import quoteattr

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.reports.completeness import standing_of
from flakewarden.checks.reports.dialects import dialect_of
from flakewarden.checks.reports.record import read_record

PATHS = Paths("/repo", lambda: ["test/a.js"])
FAILURE = "<failure>too late</failure>"


def read(text):
    return identify(read_junit([text.encode()], "r.xml"), PATHS)


def cases(rows):
    shape = "<testcase classname={} name={}>{}</testcase>"
    return "".join(shape.format(quoteattr(one), quoteattr(two), body) for one, two, body in rows)


def xunit(*rows):
    root = 'name="Mocha Tests" errors="1" timestamp="Mon, 04 Jan 2027 10:00:00 GMT"'
    return read(f"<testsuite {root}>{cases(rows)}</testsuite>")


def junit(*rows, tests=None, pending=0, root=""):
    """Each row is a title in the block `cart`, and what goes inside its element."""
    inside = cases((title, f"cart {title}", body) for title, body in rows)
    return read(
        f'<testsuites name="Mocha Tests" tests="{tests or len(rows)}" skipped="{pending}">'
        f'<testsuite name="Root Suite" {root}/>'
        f'<testsuite name="cart" file="/repo/test/a.js">{inside}</testsuite></testsuites>'
    )


def standing(report, code, *command):
    return standing_of(code, [report], summarise([report]), command=command, script=None)


def test_each_reporter_keeps_the_names_that_leases_hold():
    one, other = xunit(("cart", "adds", ""), ("", "loose", "")), junit(("adds", ""))
    assert [case.id for case in (*one.cases, *other.cases)] == [
        "cart::adds",
        "Mocha Tests::loose",
        "adds::cart adds",
    ]
    assert one.framework == other.framework == "mocha"


def test_cypress_writes_with_the_same_reporter_and_is_not_mocha():
    assert junit(("adds", ""), root='file="cypress/e2e/a.cy.js"').framework == ""


@pytest.mark.parametrize(
    ("block", "title", "subject"),
    [
        ("db", '"before all" hook for "reads"', "db::(outside tests)"),
        ("db", '"after all" hook: close for "reads"', "db::(outside tests)"),
        ("db", '"before all" hook in "db"', "(outside tests)"),
        ("db", '"before each" hook for "reads"', "(outside tests)"),
        ("", '"after all" hook for "loose"', "(outside tests)"),
        ("", "Uncaught error outside test suite", "(outside tests)"),
        ("db", 'calls the "before all" hook', 'db::calls the "before all" hook'),
    ],
)
def test_a_hook_is_blamed_on_a_group_that_starts_its_tests_names(block, title, subject):
    assert summarise([xunit((block, title, FAILURE))]).failed == {subject}


def test_a_hook_is_the_suites_where_names_start_with_the_title():
    report = junit(("adds", ""), ('"after all" hook for "adds"', FAILURE))
    assert summarise([report]).failed == {"(outside tests)"}


def test_a_test_that_only_a_hook_failed_did_not_run():
    said = '<failure>Test skipped due to failure in hook "before all": no port</failure>'
    assert summarise([xunit(("db", "reads", said))]).skipped == ("db::reads",)


@pytest.mark.parametrize(
    ("bodies", "header", "whole", "stopped"),
    [
        ((FAILURE, ""), {}, True, False),
        ((FAILURE, ""), {"tests": 3, "pending": 1}, True, False),
        (("", FAILURE), {}, False, False),
        ((FAILURE, "<skipped/>"), {"pending": 1}, False, False),
        (("", FAILURE), {"tests": 3}, False, True),
        ((FAILURE, ""), {"tests": 3}, False, False),
        (("", ""), {"tests": 3}, False, False),
    ],
)
def test_a_report_is_whole_only_on_evidence(bodies, header, whole, stopped):
    report = junit(*zip("ab", bodies, strict=True), **header)
    assert (report.whole, bool(report.problems)) == (whole, stopped)


@pytest.mark.parametrize(
    ("failed", "code", "flags", "fits"),
    [
        (2, 2, (), True),
        (2, 1, (), False),
        (2, 3, (), False),
        (2, 1, ("--posix-exit-codes",), True),
        (300, 255, (), True),
    ],
)
def test_it_exits_with_its_count_of_failures(failed, code, flags, fits):
    report = junit(*((f"t{n}", FAILURE) for n in range(failed)), ("last", ""))
    assert (standing(report, code, "mocha", *flags).problem is None) == fits


def test_one_failure_may_hide_a_missed_threshold():
    report = junit(("a", FAILURE), ("b", ""))
    assert standing(report, 1, "mocha").obstacle is None
    assert "check-coverage" in standing(report, 1, "npx", "nyc", "mocha").obstacle


def test_a_record_takes_the_names_and_the_words_of_the_report():
    failed = {"outcome": "failed", "faults": [{"text": "ours"}]}
    rows = [
        {"runner": "mocha", "runtime": "node20"},
        {"file": "/repo/test/a.js", "name": "cart > adds", **failed},
        {"file": "/repo/test/a.js", "name": "cart", "outside": True, **failed},
        {"end": True},
    ]
    record = identify(read_record("".join(f"{json.dumps(r)}\n" for r in rows).encode()), PATHS)
    assert [case.id for case in record.cases] == [
        "test/a.js > cart > adds",
        "test/a.js > cart > (outside tests)",
    ]
    dialect_of(record).names_record(junit(("adds", FAILURE)), record)
    assert [(case.id, case.faults[0].text) for case in record.cases] == [
        ("adds::cart adds", "too late"),
        ("(outside tests)", "ours"),
    ]
