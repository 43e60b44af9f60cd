import json

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.reports.completeness import is_vacuous
from flakewarden.checks.reports.record import fold_reruns, read_record

FILES = ["api/tests/test_a.py", "web/tests/test_a.py", "v1.2/test_b.py", "web/src/a.test.ts"]
ROOTS = {
    "pytest": '<testsuites><testsuite name="pytest">',
    "jest": '<testsuites name="jest tests"><testsuite name="outer">',
    "vitest": '<testsuites name="vitest tests"><testsuite name="src/a.test.ts">',
    "playwright": '<testsuites id=""><testsuite name="a.test.ts" hostname="firefox">',
    "": '<testsuites><testsuite name="outer">',
}
FAILURE = "<failure/>"


def entry(classname, name, inside="", more=""):
    return f'<testcase classname="{classname}" name="{name}" {more}>{inside}</testcase>'


def report(framework, *entries):
    text = f"{ROOTS[framework]}{''.join(entries)}</testsuite></testsuites>"
    return identify(read_junit([text.encode()], "r.xml"), Paths("/repo", lambda: FILES, ["web"]))


@pytest.mark.parametrize(
    ("framework", "written", "identity"),
    [
        ("pytest", entry("tests.test_a.A.B", "t[x::y]"), "web/tests/test_a.py::A::B::t[x::y]"),
        ("pytest", entry("v1.2.test_b", "t"), "v1.2/test_b.py::t"),
        ("pytest", entry("v1.2.test_b", "t[a@b]@group"), "v1.2/test_b.py::t[a@b]"),
        ("pytest", entry("v1.2.test_b.A", "t", more='file="base.py"'), "v1.2/test_b.py::A::t"),
        ("pytest", entry("gone.test_c.TestD", "t"), "gone/test_c.py::TestD::t"),
        ("vitest", entry("src/a.test.ts", "outer &gt; t"), "web/src/a.test.ts > outer > t"),
        ("jest", entry(" t", " t", more=r'file="src\a.test.ts"'), "web/src/a.test.ts > t"),
        ("jest", entry("o", "t", more='file="/ci/web/src/a.test.ts"'), "web/src/a.test.ts > o > t"),
        ("jest", entry("outer t", "outer t"), "outer t"),
        ("playwright", entry("a.test.ts", "o › t"), "[firefox] › web/src/a.test.ts › o › t"),
        ("", entry("org.Cart", "adds"), "org.Cart::adds"),
        ("", entry("test", "t"), "outer::t"),
    ],
)
def test_identities(framework, written, identity):
    read = report(framework, written)
    assert (read.framework, read.cases[0].id) == (framework, identity)


def test_two_tests_with_one_name_are_a_failure_and_no_retry():
    results = summarise([report("", entry("C", "t", FAILURE), entry("C", "t"))])
    assert (results.failed, results.passed, results.ambiguous) == ({"C::t"}, (), ("C::t",))


def test_repeated_passes_may_hide_a_retry_and_count_once():
    results = summarise([report("pytest", *[entry("v1.2.test_b", "t")] * 2)])
    assert results.passed == results.possible_retries == ("v1.2/test_b.py::t",)
    assert results.ambiguous == ()


def test_a_test_that_failed_every_pytest_try_did_not_pass():
    tries = [entry("v1.2.test_b", "t", inside) for inside in ("", "", FAILURE)]
    results = summarise([report("pytest", *tries)])
    assert results.failed == {"v1.2/test_b.py::t"}
    assert results.passed == results.possible_retries == results.ambiguous == ()


def test_only_a_retry_that_ends_in_a_pass_is_marked():
    entries = entry("C", "a", "<flakyFailure/>"), entry("C", "b", "<failure/><rerunFailure/>")
    results = summarise([report("", *entries)])
    assert {one.test: one.retried for one in results.failures} == {"C::a": True, "C::b": False}


@pytest.mark.parametrize(
    ("framework", "entries", "cause"),
    [
        ("pytest", [entry("", "v1.2.test_b", "<error/>")], "v1.2/test_b.py failed outside"),
        (
            "pytest",
            [entry("v1.2.test_b", "t", "<error message=\"worker 'gw0' crashed while running\"/>")],
            "the process died while running",
        ),
        ("jest", [entry("Test suite failed to run", "a.js", FAILURE)], "failed outside"),
        ("vitest", [entry("src/a.test.ts", "src/a.test.ts", FAILURE)], "failed outside"),
        (
            "vitest",
            [entry("", "o", FAILURE), entry("", "o &gt; t", "<skipped/>")],
            "a.test.ts > o failed outside",
        ),
        ("", [entry("pkg", "[build failed]", FAILURE)], "pkg failed outside"),
    ],
)
def test_an_accident_written_as_a_test_is_a_problem(framework, entries, cause):
    (problem,) = summarise([report(framework, *entries)]).problems
    assert cause in problem


def test_a_title_that_starts_another_is_no_group():
    entries = entry("", "Vec", FAILURE), entry("", "Vec::get"), entry("", "Vec 2 &gt; t")
    assert summarise([report("vitest", *entries)]).problems == ()


def test_only_executed_tests_keep_a_run_from_being_vacuous():
    insides = ("<skipped/>", "", FAILURE)
    found = [is_vacuous(summarise([report("", entry("C", "t", one))])) for one in insides]
    assert found == [True, False, False]


def record(outcome, runtime="py3.11", ending='{"end": true}\n'):
    rows = [{"runner": "pytest", "runtime": runtime}]
    rows.append({"file": "a.py", "name": "t", "outcome": outcome})
    text = "".join(f"{json.dumps(row)}\n" for row in rows) + ending
    return identify(read_record(text.encode()), Paths())


def test_a_record_that_breaks_off_keeps_its_tests_and_says_so():
    results = summarise([record("failed", ending='{"file": "a.py", "na')])
    assert results.failed == {"a.py::t", "(outside tests)"}
    assert results.problems[1:] == ("pytest ended before it had finished its run",)
    with pytest.raises(BadInput, match="damaged"):
        read_record(b"")


@pytest.mark.parametrize(
    ("runs", "retried"),
    [
        ([("failed",), ("passed",)], True),
        ([("passed",), ("failed",)], False),
        ([("failed",), ("skipped",)], False),
        ([("failed",), ("passed", "py3.12")], False),
    ],
)
def test_a_later_pass_on_the_same_runtime_is_a_retry(runs, retried):
    records = [record(*run) for run in runs]
    fold_reruns(records)
    assert [one.retried for one in summarise(records).failures] == [retried]
