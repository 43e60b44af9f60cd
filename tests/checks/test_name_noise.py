import re

import pytest

from flakewarden.checks.identity.ids import Notation, group_of, holds_any, outside, with_parents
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
    assert (group_of(name), holds_any(name, [inside])) == (group, True)
    assert not holds_any(name, [beside, name])
