import pytest

from tests.checks.junit_files import locations, read, results

FILES = {"tests/test_a.py": "", "tests/test_b.py": "", "tests/more/__init__.py": ""}
FAILURE = """<failure type="AssertionError" message="1 != 2">Traceback (most recent call last):
  File "/ci/shop/tests/test_a.py", line 7, in test_b
    self.assertEqual(1, 2)
AssertionError: 1 != 2</failure>"""
ERROR = '<error type="OSError" message="boom"/>'


def suite(name, *tests, classname=None, suffix="-20261230015244", line=4):
    """A test is its name, or a pair of that and what is inside its element."""
    cases = (
        f'<testcase classname="{name if classname is None else classname}" name="{title}"'
        f' file="tests/test_a.py" line="{line}">{inside}</testcase>'
        for title, inside in ((one, "") if isinstance(one, str) else one for one in tests)
    )
    file = f"{name.rpartition('.')[0].replace('.', '/')}.py"
    return f'<testsuite name="{name}{suffix}" file="{file}" errors="0">{"".join(cases)}</testsuite>'


def run(*suites):
    return f"<testsuites>{''.join(suites)}</testsuites>"


@pytest.mark.parametrize("suffix", ["", "-ours.1", "-20261230015244"])
def test_it_is_known_with_any_suffix(suffix):
    assert read(suite("tests.test_a.A", "test_a", suffix=suffix)).framework == "unittest"


def test_names_and_locations_are_those_that_leases_hold():
    found = results(suite("tests.test_a.A", ("test_b", FAILURE)), FILES)
    assert locations(found) == {("tests.test_a.A::test_b", "AssertionError in test_b")}


def test_subtests_and_a_failed_clean_up_are_one_failing_test():
    entries = [
        ("test_b (i=0)", "<skipped/>"),
        ("test_b (i='a.b (c)')", FAILURE),
        ("test_b [message]", FAILURE.replace("1 != 2", "1 != 3")),
        ("test_b", ERROR),
    ]
    found = results(suite("m.A", *entries))
    assert [one.test for one in found.failures] == ["m.A::test_b"] * 3
    assert (found.ambiguous, found.skipped, found.listed) == ((), (), ())


def test_classes_that_share_a_name_are_not_taken_for_one():
    failing = suite("m.A", ("test_b", FAILURE))
    for other in (suite("m.A", "test_b"), suite("m.A", ("test_b", FAILURE), line=9)):
        assert results(run(failing, other)).ambiguous == ("m.A::test_b",)


@pytest.mark.parametrize(
    ("classname", "name", "group", "file"),
    [
        ("", "setUpClass (tests.test_b.B)", "tests.test_b.B::", "tests/test_b.py"),
        ("", "tearDownClass (__main__.B)", "B::", None),
        ("", "setUpModule (tests.test_b)", "", "tests/test_b.py"),
        ("unittest.loader._FailedTest.tests", "test_b", "", "tests/test_b.py"),
        ("unittest.loader._FailedTest", "more", "", "tests/more/__init__.py"),
    ],
)
def test_what_is_no_test_is_blamed_on_its_group(classname, name, group, file):
    xml = suite("unittest.suite._ErrorHolder", (name, ERROR), classname=classname)
    [failure] = results(xml, FILES).failures
    assert (failure.test, failure.file) == (f"{group}(outside tests)", file)


def test_a_class_that_skips_itself_has_no_time_in_its_name():
    xml = suite("unittest.suite._ErrorHolder", ("setUpClass (m.A)", "<skipped/>"), classname="")
    assert results(xml).skipped == ("m.A::setUpClass",)


B, SUBTEST = ("test_b", FAILURE), ("test_b (i=1)", FAILURE)


@pytest.mark.parametrize(
    ("classes", "whole"),
    [
        ([["test_a"]], True),
        ([[B]], False),
        ([["test_a", B]], False),
        ([["test_a", "test_c", B]], True),
        ([["test_a", "test_c", SUBTEST]], True),
        ([["test_d", "test_c", B]], False),  # in reverse
        ([["test_c", B]], False),  # in an order that nothing shows
        ([["test_a", B], ["test_a"]], True),
        ([["test_a"], ["test_a", B]], False),
        ([["test_a"], [B]], False),  # a class with no pass is written last, whenever it ran
        ([[B, ("test_c", ERROR)]], True),
        ([[B, ("test_b", ERROR)]], False),
        ([[SUBTEST, ("test_c", ERROR)]], False),
    ],
)
def test_it_is_whole_if_a_test_ran_after_a_failure(classes, whole):
    suites = (suite(f"m.C{number}", *tests) for number, tests in enumerate(classes))
    assert read(run(*suites)).whole is whole
