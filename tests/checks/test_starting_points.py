"""What a diagnosis says of where to look, when no experiment showed a culprit."""

import pytest

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.diagnosis.starting_points import with_starting_points
from flakewarden.checks.runs.upload import Failure

FAILURE = Failure(test="a", file="a_test.go", line=9)


def add_starting_points(source="", takes_shims=False, **fields):
    answer = Diagnosis(**{"commit": "c", "failure": FAILURE, "runs": 9, "failed": 9} | fields)
    return with_starting_points(answer, lambda test: {"other": source}, takes_shims)


@pytest.mark.parametrize(
    ("polluter", "source", "line"),
    [
        ("m/pkg::TestSet/empty", "// func TestSet\nfunc TestSetUp(\nfunc TestSet(t *T) {", 3),
        ("shop::tests::fills", "#[test]\nasync fn fills() {", 2),
        ("shop.CartTest::fills", "@Test\npublic void fills() {", 2),
        ("a.spec.ts > cart > fills (1)", "describe('cart', () => {\ntest('fills (1)', f)", 2),
        ("a.spec.ts > cart > fills 2", "describe('cart', () => {\ntest(`fills ${n}`, f)", 1),
        ("shop::a::fills", "fn fills() {}\nfn fills() {}", None),
    ],
)
def test_a_polluter_is_pointed_at_and_never_called_a_culprit(polluter, source, line):
    answer = add_starting_points(source, mechanism="order-dependence", polluters=[polluter])
    place = f"; {polluter} is at other:{line}" if line else ""
    assert answer.evidence == (
        f"No run showed the line at fault. To start from: it fails at a_test.go:9{place}.",
    )
    assert (answer.culprits, answer.causes) == ((), ("other",) if line else ())


@pytest.mark.parametrize(
    ("fields", "is_said"),
    [
        ({"failed": 4}, True),
        ({"failed": 9}, False),
        ({"failed": 4, "takes_shims": True}, False),
        ({"failed": 4, "mechanism": "load-dependence"}, False),
    ],
)
def test_what_cannot_be_told_of_a_random_failure_is_said(fields, is_said):
    assert add_starting_points(**fields).evidence[0].startswith("It fails at random") == is_said


@pytest.mark.parametrize(
    "fields", [{"failure": None}, {"culprits": [Culprit(kind="set", name="")]}]
)
def test_a_steady_test_and_a_traced_one_need_no_pointer(fields):
    assert add_starting_points(**fields).evidence == ()
