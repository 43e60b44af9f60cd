import pytest
from hypothesis import given
from hypothesis import strategies as st

from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity import ids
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
    "[web] › a.spec.ts › pays",
    "[web] › a.spec.ts › pays twice",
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
        ("pays", "[web] › a.spec.ts › pays"),
    ],
)
def test_an_unambiguous_part_finds_the_test(query, found):
    assert find_test(query, KNOWN) == found


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("test_ship", r"fits 2 tests; name one of .*\[air\].*\[sea\]"),
        ("test_pya", "no test on record fits 'test_pya'; the nearest: 'a.py::test_pay'"),
        ("pays twcie", r"the nearest: '\[web\] › a.spec.ts › pays twice'"),
        ("", "no test on record"),
    ],
)
def test_otherwise_the_choices_are_listed(query, message):
    with pytest.raises(BadInput, match=message):
        find_test(query, KNOWN)


@pytest.mark.parametrize(
    ("name", "project", "container", "is_file", "path", "case"),
    [
        ("a/b.py::C::t[x::y > z]", "", "a/b.py", True, ("C", "t"), "[x::y > z]"),
        ("a.test.ts > Vec::get[0] › x", "", "a.test.ts", True, ("Vec::get[0] › x",), ""),
        ("a.spec.ts › o › 2 > 1", "", "a.spec.ts", True, ("o", "2 > 1"), ""),
        ("[a > b] › e2e/a.spec.ts › t", "a > b", "e2e/a.spec.ts", True, ("t",), ""),
        ("[id]/a.spec.ts › [x] › t", "", "[id]/a.spec.ts", True, ("[x]", "t"), ""),
        ("example.com/nats.go::TestA/b", "", "example.com/nats.go", False, ("TestA",), "/b"),
        ("shop.Cart::adds(int)[2]", "", "shop.Cart", False, ("adds",), "(int)[2]"),
        ("org.Cart::adds[1]", "", "org.Cart", False, ("adds",), "[1]"),
        ("shop::cart::adds", "", "shop", False, ("cart", "adds"), ""),
        ("a/b.py", "", "a/b.py", True, (), ""),
    ],
)
def test_the_parts_of_a_name(name, project, container, is_file, path, case):
    test = ids.TestId.parse(name)
    assert (test.project, test.container, test.path, test.case) == (project, container, path, case)
    assert test.file == (container if is_file else None)


@given(st.lists(st.sampled_from([*ids.Notation, *"[]: a\n"]), max_size=12).map("".join))
def test_any_name_is_put_together_as_it_was(name):
    assert str(ids.TestId.parse(name)) == name
