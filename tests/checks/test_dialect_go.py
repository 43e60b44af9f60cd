"""Go's JUnit XML, shaped as gotestsum and go-junit-report write it."""

from xml.sax.saxutils import escape

import pytest

from flakewarden.checks.reports import Paths, identify, read_junit, summarise
from flakewarden.checks.signatures import sign

CART = "example.com/shop/cart"
OUTSIDE = f"{CART}::(outside tests)"
FILES = {
    "go.mod": "module example.com/shop\n",
    "cart/cart_test.go": (
        "package cart\nfunc TestA(t *testing.T) {\n\tt.Logf(`seed`)\n\tt.Error(`wrong`)\n}\n"
    ),
    "cart/more_test.go": "package cart\nfunc TestB(t *testing.T) {}\nfunc (s *S) TestOne() {}\n",
    "tools/go.mod": '// For the build.\nmodule "example.org/tools/v2"\n',
    "tools/cart/cart_test.go": "package cart\nfunc TestA(t *testing.T) {}\n",
}
TIMED_OUT = (
    "panic: test timed out after 1m0s\n\trunning tests:\n\t\tTestA (1m0s)\n\t\tTestB (2s)\n\n"
    "goroutine 9 [running]:\ntesting.(*M).startAlarm.func1()\n"
)


def panic(function, *, recovered=False):
    own = "testing.tRunner.func1()\n\t/go/src/testing/testing.go:1977 +0x349\n" * recovered
    return (
        f"panic: boom{' [recovered]' * recovered}\n\ngoroutine 7 [running]:\n{own}"
        f"{CART}.{function}(0xc000102000)\n\t/ci/shop/cart/cart_test.go:4 +0x6d\n"
    )


def case(name, text=None, tag="failure", message="Failed", package=CART):
    fault = "" if text is None else f'<{tag} message="{message}">{escape(text)}</{tag}>'
    return f'<testcase classname="{package}" name="{name}">{fault}</testcase>'


def failed(name, said="", after="", **others):
    return case(name, f"=== RUN   {name}\n{said}--- FAIL: {name} (0.01s)\n{after}", **others)


def unended(name, said=""):
    return case(name, f"=== RUN   {name}\n{said}")


def paused(name):
    return unended(name, f"=== PAUSE {name}\n")


def read(xml, files=FILES):
    paths = Paths("/ci/shop", lambda: files, read=lambda path: files.get(path, ""))
    report = identify(read_junit([f"<testsuites>{xml}</testsuites>".encode()], "r.xml"), paths)
    assert report.framework == "go"
    return summarise([report])


def gotestsum(*cases, time="0.020000", package=CART, **others):
    version = '<properties><property name="go.version" value="go1.26.3"/></properties>'
    suite = f'<testsuite name="{package}" time="{time}">{version}{"".join(cases)}</testsuite>'
    return read(suite, **others)


def go_junit_report(*cases, output=""):
    inside = f"{''.join(cases)}<system-out>{escape(output)}</system-out>"
    return read(f'<testsuite name="{CART}" id="0" time="0.020">{inside}</testsuite>')


def names(tests):
    return sorted(test.removeprefix(f"{CART}::") for test in tests)


@pytest.mark.parametrize(
    ("said", "failing"),
    [
        ("", ["TestA/x/y"]),
        ("printed\n    cart_test.go:3: seed\n", ["TestA/x/y"]),
        ("    cart_test.go:4: wrong\n", ["TestA", "TestA/x/y"]),
        ("    helper.go:3: who knows\n", ["TestA", "TestA/x/y"]),
    ],
)
def test_a_parent_is_a_failure_only_if_it_may_have_failed_by_itself(said, failing):
    results = gotestsum(failed("TestA/x/y"), failed("TestA/x"), failed("TestA", said))
    assert (names(results.failed), results.problems) == (failing, ())
    assert names({*results.failed, *results.listed}) == ["TestA", "TestA/x", "TestA/x/y"]


@pytest.mark.parametrize(
    ("cases", "blamed"),
    [
        ([failed("TestA", after=panic("TestA", recovered=True)), paused("TestB")], "TestA"),
        (
            [failed("TestA/x"), failed("TestA", after=panic("TestA.func1", recovered=True))],
            "TestA/x",
        ),
        ([unended("TestA", panic("work"))], "TestA"),
        ([unended("TestA"), unended("TestB", panic("TestA.func1"))], "TestA"),
        ([unended("TestA/x"), unended("TestA"), paused("TestB")], "TestA/x"),
        ([unended("TestA"), unended("TestB", TIMED_OUT)], "TestA"),
        # A newer gotestsum takes the trace of a time-out from the test.
        ([case("TestMain", TIMED_OUT, package=""), unended("TestA"), unended("TestB")], "TestA"),
    ],
)
def test_a_death_is_the_running_tests_alone_and_leaves_the_run_incomplete(cases, blamed):
    results = gotestsum(*cases)
    [failure], [problem] = results.failures, results.problems
    assert failure.test == f"{CART}::{blamed}"
    assert failure.test in problem
    assert ("panic: " in failure.text) == ("panic: " in "".join(cases))
    assert not any("TestMain" in test for test in results.listed)


@pytest.mark.parametrize(
    "parent", [failed("TestA", after=panic("TestA", recovered=True)), unended("TestA")]
)
def test_a_parent_that_dies_after_a_subtest_failed_is_a_failure_too(parent):
    results = gotestsum(failed("TestA/x"), parent)
    assert names(results.failed) == ["TestA", "TestA/x"]
    assert results.problems == (f"the process died while running {CART}::TestA",)


@pytest.mark.parametrize(
    "cases",
    [
        [case("TestA"), unended("TestB", panic("TestA.func1"))],
        [unended("TestA"), unended("TestB")],
        [case("TestA"), case("TestMain", "PASS\nFAIL\tcart\t0.01s\n", package="")],
        [case("TestMain", f"FAIL\t{CART} [build failed]\n", package="")],
    ],
)
def test_what_no_one_test_did_is_the_packages(cases):
    results = gotestsum(*cases)
    assert results.failed == {OUTSIDE}
    assert results.problems


def test_a_trace_that_a_test_printed_before_its_result_is_no_death():
    assert gotestsum(failed("TestA", panic("TestA", recovered=True))).problems == ()


def test_a_packages_failure_is_signed_alike_however_it_was_started():
    texts = (
        "PASS\nno db\nFAIL\tcart\t0.2s",
        "-test.shuffle 1\nPASS\nno db\nexit status 3",
        "no db",
    )
    failures = [gotestsum(case("TestMain", text, package="")).failures[0] for text in texts]
    assert len(set(map(sign, failures))) == 1


def test_a_rerun_that_passes_is_a_retry():
    results = gotestsum(failed("TestA/x"), failed("TestA"), case("TestA/x"), case("TestA"))
    assert [(one.test, one.retried) for one in results.failures] == [(f"{CART}::TestA/x", True)]
    assert (names(results.passed), results.ambiguous) == (["TestA", "TestA/x"], ())


def test_a_rerun_that_fails_keeps_both_failures():
    results = gotestsum(failed("TestA", "one\n"), failed("TestA", "two\n"))
    assert [one.text.split("\n")[1] for one in results.failures] == ["two", "one"]
    assert (names(results.failed), results.ambiguous) == (["TestA"], ())


def test_with_count_a_pass_makes_up_for_no_failure():
    results = gotestsum(failed("TestA"), case("TestB"), case("TestA"), case("TestB"))
    assert (names(results.failed), names(results.passed)) == (["TestA"], ["TestB"])
    assert results.ambiguous == results.possible_retries == ()


def test_a_test_and_its_external_namesake_are_two_tests():
    files = FILES | {"cart/api_test.go": "package cart_test\nfunc TestA(t *testing.T) {}\n"}
    results = gotestsum(failed("TestA"), case("TestA"), files=files)
    assert names(results.failed) == names(results.ambiguous) == ["TestA"]


def test_a_package_that_took_no_time_came_from_the_cache():
    results = gotestsum(case("TestA"), time="0.000000")
    assert (results.passed, names(results.listed)) == ((), ["TestA"])


@pytest.mark.parametrize(
    ("package", "name", "said", "place"),
    [
        (CART, "TestA/x", "    cart_test.go:4: wrong\n", ("cart/cart_test.go", 4)),
        (CART, "TestB", "", ("cart/more_test.go", 2)),
        (CART, "TestA/TestOne", "", ("cart/more_test.go", 3)),
        ("example.org/tools/v2/cart", "TestA", "", ("tools/cart/cart_test.go", 2)),
        ("shop/cart", "TestB", "", ("cart/more_test.go", 2)),
        ("cart", "TestA", "", (None, None)),
        ("example.net/elsewhere", "TestA", "", (None, None)),
    ],
)
def test_a_failure_finds_its_file_in_any_module(package, name, said, place):
    [failure] = gotestsum(failed(name, said, package=package), package=package).failures
    assert (failure.test, failure.file, failure.line) == (f"{package}::{name}", *place)


def test_go_junit_report_has_a_tests_panic_only_in_the_suites_output():
    waiting = case("TestB", "", "error", "No test result found")
    trace = panic("TestA.func1", recovered=True)
    results = go_junit_report(waiting, case("TestA", ""), case("TestA/x", ""), output=trace)
    assert [(one.test, one.text) for one in results.failures] == [
        (f"{CART}::TestA/x", trace.rstrip())
    ]
    assert results.problems


def test_go_junit_report_gives_no_result_to_what_never_ended():
    results = go_junit_report(case("TestA", TIMED_OUT, "error", "No test result found"))
    assert results.problems == (f"{CART}::TestA never ended, and -timeout stopped its package",)


@pytest.mark.parametrize(
    ("name", "message"), [("[build failed]", "Build error"), ("Failure", "Runtime error")]
)
def test_go_junit_reports_own_cases_are_the_packages(name, message):
    assert go_junit_report(case(name, "it broke", "error", message)).failed == {OUTSIDE}


@pytest.mark.parametrize(
    ("entry", "location"),
    [
        (failed("TestA", "    cart_test.go:4: got 41 after 1.2s, want 42\n"), "b7beeabf6efbee14"),
        (failed("TestA", after=panic("TestA", recovered=True)), "a847107944f7e5a1"),
        (unended("TestA", TIMED_OUT), "e97f756cb20e4a6f"),
        (unended("TestA"), "04a9c77108d28365"),
    ],
)
def test_a_location_is_the_one_that_leases_already_hold(entry, location):
    assert [sign(failure).location for failure in gotestsum(entry).failures] == [location]


@pytest.mark.parametrize(
    "texts",
    [
        [f"    a_test.go:4: Goroutine {n} is still running\n" for n in (7, 21)],
        [f"WARNING: DATA RACE\n{does} at 0xc000 by goroutine 8:\n" for does in ("Read", "Write")],
    ],
)
def test_which_goroutine_it_was_does_not_split_a_failure(texts):
    assert len({sign(gotestsum(failed("TestA", text)).failures[0]) for text in texts}) == 1
