import pytest

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.names import find_test, names_test

KNOWN = [
    "a.py::test_pay",
    "a.py::test_pay_later",
    "a.py::test_tax[uk]",
    "a.py::test_taxi",
    "b.py::test_ship[air]",
    "b.py::test_ship[sea]",
    "a.test.ts > cart > adds",
    "a.test.ts > cart > adds twice",
]


@pytest.mark.parametrize(
    ("name", "test", "named"),
    [
        ("a.py::test_a", "a.py::test_a", True),
        ("unit:a.py::test_a", "a.py::test_a[x]", True),
        ("e2e:a.py::test_a", "a.py::test_a", False),
        ("a.py::A::test_a", "a.py::A::test_a[b::c[1] > 2]", True),
        ("[id]/a.py::test_a", "[id]/a.py::test_a[x]", True),
        ("a.py::test_a[x]", "a.py::test_a[y]", False),
        ("a.py::test_a", "a.py::test_ab", False),
        ("a.test.ts > reads list", "a.test.ts > reads list[0]", False),
        ("a.test.ts > Vec::get", "a.test.ts > Vec::get[0]", False),
    ],
)
def test_a_name_may_leave_out_the_suite_and_the_parameters(name, test, named):
    assert names_test(name, "unit", test) is named


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("a.py::test_pay", "a.py::test_pay"),
        ("test_pay", "a.py::test_pay"),
        (" TEST_PAY ", "a.py::test_pay"),
        ("later", "a.py::test_pay_later"),
        ("test_tax", "a.py::test_tax[uk]"),
        ("adds", "a.test.ts > cart > adds"),
    ],
)
def test_an_unambiguous_part_finds_the_test(query, found):
    assert find_test(query, KNOWN) == found


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("test_ship", r"fits 2 tests; name one of .*\[air\].*\[sea\]"),
        ("test_pya", "no test on record fits 'test_pya'; the nearest: 'a.py::test_pay'"),
        ("", "no test on record"),
    ],
)
def test_otherwise_the_choices_are_listed(query, message):
    with pytest.raises(BadInput, match=message):
        find_test(query, KNOWN)
