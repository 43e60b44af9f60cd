import shlex

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.reports.completeness import standing_of

GRADLE = (
    '<testsuite name="shop.CartTest" tests="1" skipped="0" failures="1" errors="0"'
    ' timestamp="2026-12-30T09:35:05.347Z" hostname="vm" time="0.1">'
)
RSPEC = (
    '<testsuite name="rspec" tests="1" skipped="0" failures="1" errors="0" time="0.1"'
    ' timestamp="2026-12-30T09:35:05+00:00" hostname="vm">'
)
FILE = "src/test/java/shop/CartTest.java"
CLASS = "shop.CartTest::(outside tests)"


def failure(message="no", tag="failure"):
    return f'<{tag} message="{message}">{message}\n\tat shop.CartTest.adds(CartTest.java:9)</{tag}>'


def entry(name, inside="", classname="shop.CartTest"):
    return f'<testcase name="{name}" classname="{classname}">{inside}</testcase>'


def report(*entries, root=GRADLE):
    text = f"{root}{''.join(entries)}</testsuite>"
    return identify(read_junit([text.encode()], "TEST.xml"), Paths("/repo", lambda: [FILE]))


def test_only_its_own_reports_are_taken_for_its():
    assert report(entry("adds()")).framework == "gradle"
    assert report(entry("adds()"), root=RSPEC).framework != "gradle"


def test_a_failure_has_its_file_and_line():
    [found] = summarise([report(entry("adds()", failure()))]).failures
    assert (found.test, found.file, found.line) == ("shop.CartTest::adds()", FILE, 9)


@pytest.mark.parametrize("root", [GRADLE, "<testsuite>"])
@pytest.mark.parametrize(
    ("name", "classname", "subject"),
    [
        ("initializationError", "shop.CartTest", CLASS),
        ("executionError", "shop.CartTest", CLASS),
        ("classMethod", "shop.CartTest", CLASS),
        ("failed to execute tests", "Gradle Test Executor 3", "(outside tests)"),
    ],
)
def test_a_failure_around_the_tests_is_their_groups(root, name, classname, subject):
    results = summarise([report(entry("adds()"), entry(name, failure(), classname), root=root)])
    assert (results.failed, results.passed) == ({subject}, ("shop.CartTest::adds()",))
    assert results.problems


@pytest.mark.parametrize("name", ["adds", "adds()", "adds(TestInfo)", "adds to it()", "adds[0]"])
@pytest.mark.parametrize("last", ["", failure("third")])
def test_a_repeated_method_is_a_retry_and_reads_as_a_merged_one(name, last):
    tries = entry(name, failure("first")), entry("other"), entry(name, failure("second"))
    tag = "rerunFailure" if last else "flakyFailure"
    merged = entry(name, last + failure("first", tag) + failure("second", tag)), entry("other")
    results = summarise([report(*tries, entry(name, last))])
    assert results == summarise([report(*merged)])
    assert (bool(results.failed), results.ambiguous) == (bool(last), ())


def test_a_hook_that_passed_on_a_retry_leaves_the_run_complete():
    results = summarise([report(entry("classMethod", failure()), entry("a"), entry("classMethod"))])
    assert [(one.test, one.retried) for one in results.failures] == [(CLASS, True)]
    assert results.problems == ()


@pytest.mark.parametrize("name", ["[1] true", "[1] now()", "repetition 1 of 2", "it adds"])
def test_a_repeated_display_name_may_be_two_tests(name):
    results = summarise([report(entry(name, failure()), entry(name))])
    assert results.failed == set(results.ambiguous) == {f"shop.CartTest::{name}"}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("./gradlew test --continue", None),
        ("gradle --continue clean :a:test integrationTest --tests shop.Cart -x lint -Pa=b", None),
        ("docker run image gradle test --continue", None),
        ("./gradlew test", "pass --continue"),
        ("./gradlew test --continue --fail-fast", "--fail-fast"),
        ("./gradlew build --continue", "`build` may have been cut short"),
        ("gradlew.bat test jacocoTestCoverageVerification --continue", "`jacocoTest"),
        ("./gradlew --continue", "tasks are not in the command"),
        ("./ci-tests", "tasks are not in the command"),
    ],
)
def test_other_tasks_keep_the_exit_code_and_no_report_shows_that_all_tests_ran(command, said):
    reports = [report(entry("adds()", failure()))]
    standing = standing_of(
        1, reports, summarise(reports), command=shlex.split(command), script=None
    )
    assert said in standing.obstacle if said else standing.obstacle is None
    assert not standing.whole
