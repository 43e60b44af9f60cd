import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flakewarden.checks.identity.ids import Notation, group_of, outside, outsides_of, with_parents
from flakewarden.checks.identity.inventory import Inventory
from flakewarden.checks.identity.noise import as_pattern, masked, noise_in

NOW = 1_800_000_000  # 2027-01-15, at 08:00


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.py::t[3f2b8c1e-9d4a-4c7b-8e21-0a6f5d3c9b17]", "a.py::t[<uuid>]"),
        ("a.py::t[user_3f2b8c1e9d4a4c7b8e210a6f5d3c9b17-1]", "a.py::t[user_<uuid>-1]"),
        ("spec::eq #<Object:0x00007fe56390f100>", "spec::eq #<Object:<address>>"),
        ("pkg::TestA/&{0xc000012348}", "pkg::TestA/&{<address>}"),
        ("C::[1] shop.Cart@1b6d3586, (a|b)", "C::[1] shop.Cart@<hash>, (a|b)"),
        ("a.js > at 2027-01-15T07:59:58.123Z", "a.js > at <time>"),
        ("a.js > order 1800000000123", "a.js > order <time>"),
        ("a.py::t[2020-01-15 07:59:58-1500000000]", None),
        ("a.py::t[2027-01-15]", None),
        ("a.py::t[0xFFFFFFFFFFFFFFFF-0x100000000-0xdeadbeef]", None),
        ("a.py::t[00000000-0000-0000-0000-000000000000]", None),
        ("a.js > mails bob@facade.example", None),
    ],
)
def test_what_is_noise(name, expected):
    found = masked(name, set(noise_in(name, NOW)))
    assert found == (expected or name)
    assert re.fullmatch(as_pattern(found), name)
    assert not re.fullmatch(as_pattern(found), f"{name} ")


def test_a_subtest_answers_to_each_test_above_it():
    assert with_parents("x/y::TestA/b/c") == ["x/y::TestA/b/c", "x/y::TestA/b", "x/y::TestA"]
    assert with_parents("a.py::t[b/c]") == ["a.py::t[b/c]", "a.py::t"]
    assert with_parents("a.js > Test/b") == ["a.js > Test/b"]


@pytest.mark.parametrize(
    ("group", "notation", "inside", "beside"),
    [
        ("db/a.py", Notation.COLONS, "db/a.py::C::t[x::y]", "db/a.py.txt::t"),
        ("db/a.py::C", Notation.COLONS, "db/a.py::C::t", "db/a.py::Cs::t"),
        ("db/", Notation.COLONS, "db/more/a.py::t", "dbs/a.py::t"),
        ("x/shop", Notation.COLONS, "x/shop::TestA/b", "x/shop/cart::TestA"),
        ("a.js > outer", Notation.ARROW, "a.js > outer > t", "a.js > outer"),
        ("a.js", Notation.CHEVRON, "[api] › a.js › t", "[api] › b/a.js › t"),
        ("[api] › a.js", Notation.CHEVRON, "[api] › a.js › t", "[web] › a.js › t"),
    ],
)
def test_which_tests_a_group_holds(group, notation, inside, beside):
    name = outside(group, notation)
    assert group_of(name) == group
    assert list(Inventory(["0::t", inside, beside, name, "[~] › ~ › t"]).in_group(name)) == [inside]


_PARTS = st.sampled_from(["a", "a.b", "a/", "/", "[p]", "[]", " ", "::", " > ", " › ", "Test"])


@given(st.sets(st.lists(_PARTS, min_size=1, max_size=7).map("".join), max_size=12))
def test_a_group_is_found_with_all_its_tests_whatever_their_names(tests):
    inventory = Inventory(tests)
    for name in {name for test in tests for name in outsides_of(test)}:
        assert {*inventory.in_group(name)} == {test for test in tests if name in outsides_of(test)}
