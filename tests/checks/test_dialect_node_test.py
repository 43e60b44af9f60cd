import pytest

from flakewarden.checks.reports import summarise
from flakewarden.checks.reports.completeness import standing_of
from tests.checks.junit_files import locations, read, results

FILES = {"test/cart.test.js": "", "test/plain.js": ""}
OUTSIDE = "(outside tests)"


def failure(kind="testCodeFailure", message="boom", at="TestContext.", file="cart.test.js"):
    return f"""<failure type="{kind}" message="{message}">
[Error [ERR_TEST_FAILURE]: {message}] {{
  cause: TypeError: {message}
      at total (/ci/shop/src/cart.js:2:9)
      at check (file:///ci/shop/test/{file}:3:9)
      at {at}&lt;anonymous> (file:///ci/shop/test/{file}:8:3)
      at Test.run (node:internal/test_runner/test:796:25)
}}</failure>"""


def case(name, inside="", classname="test", time=0.1, more=""):
    return (
        f'<testcase name="{name}" time="{time}" classname="{classname}" {more}>{inside}</testcase>'
    )


def group(name, *inside):
    return f'<testsuite name="{name}">{"".join(inside)}</testsuite>'


def run(*inside, **totals):
    text = "".join(inside)
    totals = {"tests": text.count("<testcase"), "fail": 0, "duration_ms": 1.5} | totals
    comments = "".join(f"<!-- {name} {count} -->" for name, count in totals.items())
    return f"<testsuites>{text}{comments}</testsuites>"


def test_it_is_known_by_its_totals_and_is_never_whole():
    report = read(run(case("a", failure()), case("b")))
    assert (report.framework, report.whole) == ("node-test", False)
    assert read(f"<testsuites>{case('a')}</testsuites>").framework != "node-test"


@pytest.mark.parametrize(
    ("file", "found_file", "location"),
    [("cart.test.js", "test/cart.test.js", "TypeError in check"), ("plain.js", None, "TypeError")],
)
def test_names_and_locations_are_those_that_leases_hold(file, found_file, location):
    found = results(run(group("a", group("b", case("adds", failure(file=file))))), FILES)
    assert locations(found) == {("a::b::adds", location)}
    assert found.failures[0].file == found_file


def test_a_failing_todo_is_skipped_but_not_a_test_that_skipped_and_then_threw():
    todo, skip = (f'<skipped type="{kind}"/>{failure()}' for kind in ("todo", "skipped"))
    found = results(run(case("a", todo), case("b", skip), fail=1))
    assert (found.skipped, found.failed) == (("a",), {"b"})


def test_a_parent_that_fails_through_a_subtest_is_no_second_failure():
    xml = run(group("a", group("b", case("c", failure()))), group("d", case("e")), fail=3)
    assert results(xml).failed == {"a::b::c"}


def test_a_parent_that_fails_after_its_subtests_is_found_by_the_totals():
    leased, parent = case("leased", failure()), group("a", case("b"))
    assert results(run(leased, parent, fail=2)).failed == {"leased", f"a::{OUTSIDE}"}
    assert results(run(parent, group("c", case("d")), cancelled=1)).failed == {OUTSIDE}


@pytest.mark.parametrize(
    "entry",
    [
        case("/ci/shop/test/plain.js", failure(message="test failed")),
        case("test/plain.js", failure(message="test failed"), more='file="/ci/shop/test/plain.js"'),
    ],
    ids=["Node 20", "Node 26"],
)
def test_a_file_that_dies_is_blamed_on_the_suite(entry):
    [found] = results(run(entry), FILES).failures
    assert (found.test, found.file) == (OUTSIDE, "test/plain.js")
    assert found.message == "test/plain.js: test failed"


def test_a_title_that_ends_like_a_file_is_a_test():
    assert results(run(case("bundles index.js", failure()))).failed == {"bundles index.js"}


@pytest.mark.parametrize(("classname", "blamed"), [("test", "a::b"), ("a.b.c", "a.b.c")])
def test_tests_that_never_started_are_blamed_on_the_group_that_failed(classname, blamed):
    cancelled = case("x", failure("cancelledByParent"), classname, time=0)
    xml = run(group("a", case("ran"), group("b", group("c", cancelled))))
    assert results(xml).failed == {f"{blamed}::{OUTSIDE}"}


def test_a_test_that_was_cancelled_as_it_ran_has_failed():
    assert results(run(group("a", case("b", failure("cancelledByParent"))))).failed == {"a::b"}


@pytest.mark.parametrize(("hook", "blamed"), [("before", OUTSIDE), ("beforeEach", "a")])
def test_a_hook_is_a_tests_own_only_if_it_runs_for_each(hook, blamed):
    xml = run(case("a", failure("hookFailed", f"failed running {hook} hook")))
    assert results(xml).failed == {blamed}


def test_a_describe_block_that_throws_is_blamed_as_a_group():
    entry = case("a", failure(at="SuiteContext."))
    assert results(run(entry, tests=0)).failed == {f"a::{OUTSIDE}"}
    # A test may throw an error that its describe block made.
    assert results(run(entry)).failed == {"a"}


@pytest.mark.parametrize(
    ("source", "hides"),
    [
        ("describe('a', () => {\n  after(close);\n});", True),
        ("suite('a', () => { test.after(close); });", True),
        ("after(close);\ndescribe('a', () => { afterEach(close); });", False),
        ("test('a', (t) => { t.after(close); });", False),
    ],
)
def test_no_lease_passes_a_job_in_which_a_blocks_after_hook_may_have_failed(source, hides):
    files = {"test/cart.test.js": f"require('node:test');\n{source}", "mocha.js": "  after(close)"}
    reports = [read(run(case("leased", failure()), group("a", case("b")), fail=1), files)]
    standing = standing_of(1, reports, summarise(reports), command=(), script=None)
    assert (standing.obstacle or "").startswith("test/cart.test.js has an `after` hook") is hides


def test_what_only_a_comment_tells_is_not_lost():
    late = 'Error: Test "a" at a.js:2:1 generated asynchronous activity after the test ended.'
    low = "Error: 50.00% line coverage does not meet threshold of 90%."
    found = results(run(case("a"), f"<!-- {late} --><!-- {low} --><!-- Error: only logged -->"))
    assert [(one.test, one.message) for one in found.failures] == [(OUTSIDE, late)]
    assert low.removeprefix("Error: ") in found.problems


def test_tests_of_two_files_that_share_a_name_are_no_retry():
    found = results(run(case("a", failure()), case("a")))
    assert (found.ambiguous, found.passed) == (("a",), ())
