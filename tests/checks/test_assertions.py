"""One assertion that observed another value is the same failure. Nothing else is."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flakewarden.checks.attempts.locations import locations_of
from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.signatures import Assertion, assertion_of, sign, wording_of
from tests.verdicts.tables import table

# What each framework printed when it saw `running` and expected `done`, without its own frames.
PRINTED = json.loads(Path(__file__).with_name("assertions.json").read_text())
LINE = re.compile(r'(\.(?:py|js|go|rs|java)(?::|", line ))(?=\d)')


def edited(failure, old, new):
    message, text = (re.sub(old, new, one) for one in (failure.message, failure.text))
    return replace(failure, message=message, text=text)


@pytest.mark.parametrize("name", PRINTED)
def test_only_the_observed_value_may_differ(name):
    failure = Failure(**PRINTED[name])
    assertion = assertion_of(failure)
    assert assertion
    assert assertion_of(edited(failure, "running", "pending")) == assertion
    assert assertion_of(edited(failure, "done", "failed")) not in ("", assertion)
    other_line = assertion_of(edited(failure, LINE, r"\g<1>1"))
    assert other_line != assertion
    assert Assertion.parse(other_line).kind == Assertion.parse(assertion).kind


def python(source, printed, below=""):
    text = f"test_a.py:3: in test_a\n    {source}\n{below}E   {printed}"
    return Failure(test="test_a.py::test_a", file="test_a.py", text=text, message=printed)


@table(
    "source one other same",
    {
        "a literal on the left": ("assert 'a' == x", "'a' == 'b'", "'a' == 'c'", True),
        "a constant on the left": ("assert Job.DONE == x", "'a' == 'b'", "'a' == 'c'", True),
        "two constants": ("assert Job.DONE == x", "'a' == 'c'", "'b' == 'c'", False),
        "names that say nothing": ("assert x == y", "'a' == 'c'", "'b' == 'c'", True),
        "perhaps reversed": ("assert goal == job.state", "'a' == 'c'", "'b' == 'c'", False),
        "membership, either way": ("assert x in y", "'a' in ['c']", "'b' in ['c']", False),
        "long expected numbers": ("assert x == want", "None == 1000", "'a' == 2000", False),
        "no value at all": ("assert x == 42", "41 == 42", "None == 42", True),
        "an operator in a string": ("assert x == y", "'a == b' == 'c'", "'d' == 'c'", True),
        "abridged, with a literal": ("assert x == 'ab'", "'c' == 'a...b'", "'d' == 'a...b'", True),
        "abridged, with none": ("assert x == want", "'c' == 'a...b'", "'d' == 'a...b'", False),
        "a lone operand": ("assert not errors", "not ['a']", "not ['b']", True),
        "two in one": ("assert x == 1 and y == 1", "(2 == 1)", "(1 == 1 and 2 == 1)", False),
        "a chain": ("assert 0 < x < 9", "0 < -1", "10 < 9", False),
        "a value over several lines": ("assert x == [", "[] == ['a']", "[] == ['b']", False),
    },
)
def test_the_sides_of_a_python_assertion(source, one, other, same):
    one, other = (assertion_of(python(source, f"assert {said}")) for said in (one, other))
    assert (bool(one) and one == other) == same


def javascript(message):
    return Failure(test="a.test.js > a", text=f"{message}\n    at /shop/a.test.js:3:4")


def test_node_prints_short_values_in_one_line_and_long_ones_as_a_diff():
    heading = "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:\n"
    short = javascript(f"{heading}\n'new' !== 'done'")
    long = javascript(f"{heading}+ actual - expected\n\n+ 'running'\n- 'done'")
    assert assertion_of(short) == assertion_of(long) != ""


@table(
    "failure",
    {
        "an error": (python("assert rate() == 7", "OSError: closed"),),
        "a library's own assertion": (
            python("assert rate() == 7", "AssertionError: no", "/Lib/a.py:1: in f\n    g\n"),
        ),
        "an abridged value, with no diff": (
            javascript("AssertionError: expected [] to deeply equal [ Array(9) ]"),
        ),
        "JUnit's abridged string": (javascript("X: expected:<...c[d]> but was:<...c[e]>"),),
        "more lines than are read": (javascript("Expected: 1\nReceived: 2" + "\nmore" * 40),),
        "nothing expected": (Failure(test="t", text="a_test.go:3: got an error: closed"),),
        "no line": (Failure(test="t", text="got a, want b"),),
    },
)
def test_a_failure_that_does_not_show_a_whole_assertion_matches_none(failure):
    assert assertion_of(failure) == ""
    assert locations_of([[failure]])[0].assertions == ()


@table(
    "one other same",
    {
        "another number": ("41 == 42", "84 == 42", False),
        "an empty value": ("41 == 42", "[] == 42", False),
        "another order": ("[2, 1, 3] == [1, 2, 3]", "[3, 2, 1] == [1, 2, 3]", True),
        "another time": ("1.52 < 1", "1.97 < 1", True),
    },
)
def test_a_wording_keeps_the_short_numbers_that_a_digest_masks(one, other, same):
    failures = [python("assert x == y", f"assert {said}") for said in (one, other)]
    [digest] = {sign(failure).digest for failure in failures}
    assert (len({wording_of(failure, digest) for failure in failures}) == 1) == same


PIECES = sorted({line for one in PRINTED.values() for line in one["text"].split("\n")})


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text("'\"([]) =-+\\a", max_size=6)).map("\n".join))
def test_any_text_can_be_read(text):
    assert re.fullmatch(r"(\w{16}:\d*:\w{8})?", assertion_of(Failure(test="t", text=text)))
