"""Passes that differ only in their names share an entry, and read as they would one by one."""

import re
from dataclasses import replace
from itertools import count
from xml.parsers import expat

import pytest

from flakewarden.checks.errors import BadInput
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
    start = f'<testcase classname="{classname}" name="{name}" time="0.{len(name)}"{more}'
    return f"{start}>{inside}</testcase>" if inside else f"{start} />"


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
        case("c", '<failure message="m"/>'),
        case("a", '<failure message="m"/>'),
        case("c", "<flakyFailure>at x</flakyFailure>"),
        case("c", "<skipped/>"),
        *map(case, ("c &gt; &amp;lt;", "c&#10;", "c\td", "café", "c name=")),
        case("c", "\n") + case("d", "\n"),
        case("c", more=' status="notrun"') + case("d", more=' status="notrun"'),
        case("c", classname="a name=") + case("d", classname="a name="),
        f"<!-- {case('c')}{case('d')} -->",
        f"<![CDATA[{case('c')}{case('d')}]]>",
        case("c", f"<failure>{case('d')}{case('e')}</failure>"),
        case("c", more=' file="other.py" line="3"'),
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


@pytest.mark.parametrize("broken", ["c<", "c&nothing;", "c\x1b"])
@pytest.mark.parametrize("between", ["", "\r\n\t"])
def test_broken_xml_among_followers_is_refused_at_its_place(broken, between):
    xml = report("pytest", case("c"), case(broken)).replace("<testcase", f"{between}<testcase")
    with pytest.raises(expat.ExpatError) as expected:
        expat.ParserCreate().Parse(xml, True)
    with pytest.raises(BadInput, match=f"{re.escape(str(expected.value))}$"):
        read(xml)


@pytest.mark.parametrize("root", ["pytest", "maven", "unknown"])
def test_a_run_is_settled_with_no_object_for_each_pass(root):
    found = read(report(root, case("c"), case("d", "<failure/>"), case("b"), case("x")))
    mask_names(found, 0, lambda texts: set())
    results = summarise([found])
    standing_of(1, [found], results, command=["test"], script=None)
    assert passes_of_old_reports([found], None) == {found.digest: set(results.passed)}
    assert len(results.passed) == 6
    assert [entry.names for entry in found.entries] == [[*"abc"], ["d"], [*"bxyz"]]
