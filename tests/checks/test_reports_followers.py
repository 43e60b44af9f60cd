"""Passes that differ only in their names share an entry, and read as they would one by one."""

import re
from dataclasses import replace
from itertools import count

import pytest

from flakewarden.checks.reports import summarise
from flakewarden.checks.reports.completeness import standing_of
from flakewarden.checks.reports.masking import mask_names
from flakewarden.checks.reports.replays import passes_of_old_reports
from tests.checks.junit_files import read

ROOTS = {
    "pytest": 'name="pytest tests"',
    "vitest": 'name="vitest tests"',
    "maven": 'xsi:noNamespaceSchemaLocation="a/surefire-test-report.xsd"',
    "unknown": "",
}


def case(name, inside="", more="", classname="cart"):
    return f'<testcase classname="{classname}" name="{name}" {more}>{inside}</testcase>'


def report(root, *middle):
    cases = "".join([case("a"), case("b"), *middle, case("y"), case("z")])
    suite = f'<testsuite name="cart" timestamp="2020-01-01T00:00:00">{cases}</testsuite>'
    return f"<testsuites {ROOTS[root]}>{suite}</testsuites>"


def one_by_one(xml):
    """An attribute that nothing reads makes each case unlike the one before it."""
    numbers = count()
    return re.sub("<testcase", lambda _: f'<testcase n="{next(numbers)}"', xml)


def reading(xml):
    found = read(xml)
    mask_names(found, 0, lambda texts: set())
    results = summarise([found])
    return results, [(one.name, replace(one, _name="")) for one in found.cases]


@pytest.mark.parametrize("root", ROOTS)
@pytest.mark.parametrize(
    "middle",
    [
        *map(case, ("c", "a", "", " c", "c@group", "cart", "classMethod", "c[0x7f3a12345678]")),
        case("c", '<failure message="m"/>', 'time="2"'),
        case("a", '<failure message="m"/>'),
        case("c", "<flakyFailure>at x</flakyFailure>"),
        case("c", "<skipped/>"),
        case("c", more='status="notrun"'),
        case("c", more='file="other.py" line="3"'),
        case("c", case("d") + case("e") + "<error/>"),
        case("c", classname="") + case("d", classname=""),
        '</testsuite><testsuite name="till">',
        f'<testsuite name="till">{case("c")}{case("d")}</testsuite>',
        '<error message="no database"/>',
    ],
)
def test_followers_change_no_result(root, middle):
    xml = report(root, middle)
    assert reading(xml) == reading(one_by_one(xml))


@pytest.mark.parametrize("root", ["pytest", "maven", "unknown"])
def test_a_run_is_settled_with_no_object_for_each_pass(root):
    found = read(report(root, case("c"), case("d", "<failure/>"), case("b"), case("x")))
    mask_names(found, 0, lambda texts: set())
    results = summarise([found])
    standing_of(1, [found], results, command=["test"], script=None)
    assert passes_of_old_reports([found], None) == {found.digest: set(results.passed)}
    assert len(results.passed) == 6
    assert [entry.names for entry in found.entries] == [[*"abc"], ["d"], [*"bxyz"]]
