from xml.sax.saxutils import escape, quoteattr

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise

AFTER_ALL = " Test execution failure: could be caused by test hooks like 'afterAll'."
IN_HOOK = "Error: no database\n    at _callCircusHook (run.js:281:40)\n    at {} (run.js:95:7)"


def case(name, failure=None, file=None, classname=None):
    where = f' file="{file}"' if file else ""
    inside = f"<failure>{escape(failure)}</failure>" if failure else ""
    names = f"classname={quoteattr(classname or name)} name={quoteattr(name)}"
    return f"<testcase {names}{where}>{inside}</testcase>"


def suite(*cases, name="cart"):
    return f'<testsuite name="{name}" tests="{len(cases)}">{"".join(cases)}</testsuite>'


def read(*suites):
    xml = f'<testsuites name="jest tests">{"".join(suites)}</testsuites>'
    return summarise([identify(read_junit([xml.encode()], "junit.xml"), PATHS)])


PATHS = Paths("/repo", lambda: ["a.test.js", "b.test.js"])
WITH_AND_WITHOUT_FILES = pytest.mark.parametrize(
    ("file", "subject"), [("a.test.js", "a.test.js > (outside tests)"), (None, "(outside tests)")]
)


@WITH_AND_WITHOUT_FILES
def test_a_failed_before_all_is_one_failure_and_its_tests_did_not_run(file, subject):
    pinned = IN_HOOK.format("_runTestsForDescribeBlock")
    results = read(suite(case("cart adds", pinned, file), case("cart sums", pinned, file)))
    assert [failure.test for failure in results.failures] == [subject]
    assert (len(results.skipped), len(results.problems)) == (2, 1)


def test_a_failed_before_each_is_its_tests():
    results = read(suite(case("cart adds", IN_HOOK.format("_runTest"))))
    assert (results.failed, results.problems) == ({"cart adds"}, ())


@WITH_AND_WITHOUT_FILES
def test_a_failed_after_all_is_no_test(file, subject):
    results = read(suite(case("cart adds", file=file), case(AFTER_ALL, "{}", file)))
    assert (results.failed, len(results.passed)) == ({subject}, 1)


@pytest.mark.parametrize(
    ("file", "subject"), [("a.test.js", "b.test.js > (outside tests)"), (None, "(outside tests)")]
)
def test_a_load_error_is_its_files_only_where_tests_are_named_after_theirs(file, subject):
    error = case("b.test.js", "Error: no", classname="Test suite failed to run")
    assert read(suite(case("adds", file=file)), suite(error, name="b.test.js")).failed == {subject}


def test_a_name_is_one_test_in_two_projects_but_not_in_one_or_in_unknown_files():
    failing, unplaced = case("adds", "Error: no", "a.test.js"), case("adds", "Error: no")
    assert read(suite(failing), suite(failing)).ambiguous == ()
    assert read(suite(failing, failing)).ambiguous == ("a.test.js > adds",)
    assert read(suite(unplaced), suite(unplaced)).ambiguous == ("adds",)
