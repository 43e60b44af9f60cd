from itertools import chain, repeat

import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.reports import Fault, junit, read_junit

REPORT = """<?xml version="1.0" encoding="{}"?>
<testsuite name="s" tests="99">
<testcase classname="C" name="café"><failure message="m" type="T">one
two</failure></testcase>
</testsuite>
"""


def read(text):
    return read_junit([text.encode()], "r.xml")


def case(inside, attributes=""):
    (only,) = read(f"<testsuite><testcase {attributes}>{inside}</testcase></testsuite>").cases
    return only


@pytest.mark.parametrize(
    ("inside", "attributes", "outcome", "faults", "earlier"),
    [
        ("", "", "passed", 0, 0),
        ("<system-out>failure</system-out>", "", "passed", 0, 0),
        ("<failure/>", "", "failed", 1, 0),
        ("<error/>", "", "failed", 1, 0),
        ("<failure/><failure/>", "", "failed", 2, 0),
        ("<skipped/>", "", "skipped", 0, 0),
        ("", 'status="disabled"', "skipped", 0, 0),
        ("", 'status="notrun"', "skipped", 0, 0),
        ("<skipped/><failure/>", "", "failed", 1, 0),
        ("<failure/><skipped/>", "", "failed", 1, 0),
        ("<flakyFailure/><flakyError/>", "", "passed", 0, 2),
        ("<failure/><rerunFailure/><rerunError/>", "", "failed", 1, 2),
    ],
)
def test_outcomes(inside, attributes, outcome, faults, earlier):
    found = case(inside, attributes)
    assert (found.outcome, len(found.faults), len(found.earlier)) == (outcome, faults, earlier)


def test_a_retry_keeps_its_stack_and_not_its_output():
    inside = "<stackTrace>at x</stackTrace><system-out>noise</system-out>"
    assert case(f"<flakyFailure>{inside}</flakyFailure>").earlier == (Fault(text="at x"),)


@pytest.mark.parametrize(
    ("declared", "codec", "line_end"),
    [
        ("UTF-8", "utf-8", "\n"),
        ("UTF-8", "utf-8-sig", "\r\n"),
        ("UTF-16", "utf-16", "\r\n"),
        ("UTF-16", "utf-16-be", "\n"),
        ("ISO-8859-1", "latin-1", "\r"),
        ("windows-1252", "cp1252", "\r\n"),
    ],
)
def test_a_report_reads_the_same_however_it_was_saved_or_split(declared, codec, line_end):
    data = REPORT.format(declared).replace("\n", line_end).encode(codec)
    (found,) = read_junit((bytes([byte]) for byte in data), "r.xml").cases
    assert (found.name, found.faults) == ("café", (Fault("T", "m", "one\ntwo"),))


def test_nested_suites_lend_their_names_and_file():
    inner = '<testsuite name="b" file="a.js"><testcase/></testsuite>'
    report = read(f'<testsuites><testsuite name="a">{inner}<testcase/></testsuite></testsuites>')
    assert [(one.suites, one.file) for one in report.cases] == [
        (("a", "b"), "a.js"),
        (("a",), None),
    ]


def test_an_error_outside_any_test_is_kept_apart():
    report = read('<testsuite><testcase/><error message="no database"/></testsuite>')
    assert [stray.faults[0].message for stray in report.strays] == ["no database"]
    assert report.cases[0].outcome == "passed"


ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "the file is empty"),
        (b"<testsuite>\n<testcase>", "not well-formed XML: no element found: line 2"),
        (b'{"tests": []}', "not well-formed XML"),
        (b"<testsuite>\x1b[0m</testsuite>", "invalid token.*line 1, column 11"),
        (b"<coverage/>", "not JUnit XML: it starts with <coverage>"),
        (REPORT.format("UTF-8").encode("utf-16"), "encoding specified in XML declaration"),
        (REPORT.format("unheard-of").encode(), "unknown encoding"),
        (f'<!DOCTYPE t [<!ENTITY e0 "x">{ENTITIES}]><testsuite>&e11;'.encode(), "entities"),
        (b"<testsuite>" * 101, "nested more than 100 deep"),
        (b"<testsuite><testcase>" + b"<error/>" * 10_001, "limit of 10,000 failures"),
        (b"<testsuite>" + b"<error/>" * 10_001, "limit of 10,000 errors outside test cases"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_file_and_the_cause(data, cause):
    with pytest.raises(BadInput, match=f"^r.xml: .*{cause}"):
        read_junit([data], "r.xml")


@pytest.mark.parametrize(
    ("limit", "start", "more", "cause"),
    [
        ("MAX_REPORT_BYTES", b"<testsuite>", b" ", "larger than the limit"),
        ("MAX_TAG_BYTES", b'<testsuite name="', b"x", "one tag is larger"),
        ("MAX_TESTS", b"<testsuite>", b"<testcase/>", "limit of 100 test cases"),
        ("MAX_TESTS", b"<testsuite>", b'<testcase name="a" time="0"/>' * 9, "100 test cases"),
    ],
)
def test_endless_input_stops_at_a_limit(monkeypatch, limit, start, more, cause):
    monkeypatch.setattr(junit, limit, 100)
    with pytest.raises(BadInput, match=cause):
        read_junit(chain([start], repeat(more)), "r.xml")
