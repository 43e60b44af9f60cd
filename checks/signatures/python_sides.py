"""Which side of a Python assertion is the expected one. Only its source can tell."""

import re
from enum import IntEnum

from flakewarden.checks.signatures.messages import Said
from flakewarden.checks.signatures.splitting import STRING, split

_OPERATORS = (" == ", " != ", " <= ", " >= ", " < ", " > ", " is not ", " is ", " not in ", " in ")
_CONNECTIVES = (" and ", " or ", " if ")
_UNITTEST = (
    " != ",
    " is not ",
    " not found in ",
    " unexpectedly found in ",
    " not less than ",
    " not greater than ",
)
_UNITTEST_LEAD = re.compile(r"^AssertionError: (?:[A-Z]\w++ differ: )?")
_UNITTEST_CALL = re.compile(r"self\.assert\w++\(")
_PLAIN_STRING = re.compile(rf"(?<!\w)[bru]?{STRING}")
_NAME = re.compile(r"(?<![\w.])[^\W\d][\w.]*+")
_NO_VARIABLE = {"None", "True", "False", "approx", "pytest.approx", "set", "sorted", "list", "len"}
_EXPECTED = re.compile(r"expect|want|(?:^|[._])exp(?:$|[._])|(?:^|\.)[A-Z][A-Z\d_]++(?:\.value)?$")
_OBSERVED = re.compile(r"(?:^|[._])(?:got|actual|result|observed|received)(?:$|[._])")


class _Look(IntEnum):
    """How much a piece of source looks like an expected value."""

    OBSERVED = 0
    UNKNOWN = 1
    NAMED = 2
    LITERAL = 3


def expectation(said: Said, statement: str) -> list[str] | None:
    if said.type != "AssertionError" or not said.lines:
        return None
    source, values = _source_sides(statement), _printed_sides(said.lines)
    spelled = "".join(split(statement, ("  #",))[0].replace("'", '"').split())
    is_own = statement.startswith("assert ") and said.frames[0] is said.raiser
    if not (values or is_own):  # what the statement called has failed
        return None
    if len(source) == 1:  # it asks only for a true value, or a false one
        return [spelled]
    side = _expected_side(source) if source else 2
    if side is None:
        return None
    if source and _look(source[side]) == _Look.LITERAL:
        return [spelled]
    if len(values) != 3 or "..." in values[side]:
        return None
    return [spelled, values[1], values[side]]


def _source_sides(statement: str) -> list[str]:
    """Left, operator and right, or a lone operand. Empty unless the first line shows them."""
    statement = split(statement, ("  #",))[0]
    if found := _UNITTEST_CALL.match(statement):
        sides = split(statement[found.end() :], (",",))[:3]
        return sides if len(sides) == 3 and sides[2].strip() else []
    if not statement.startswith("assert "):
        return []
    test = split(statement.removeprefix("assert "), (",",))[0]
    sides = split(test, _OPERATORS)
    code = _PLAIN_STRING.sub("", test)
    whole = sum(map(code.count, "([{")) == sum(map(code.count, ")]}")) and not code.endswith("\\")
    if len(split(test, _CONNECTIVES)) > 1 or test.startswith("(") > (len(sides) == 3):
        return []
    return sides if whole and len(sides) <= 3 else []


def _printed_sides(lines: list[str]) -> list[str]:
    plain = (line.strip().removeprefix("AssertionError: ") for line in lines)
    if compared := next((line for line in plain if line.startswith("assert ")), ""):
        return split(compared.removeprefix("assert "), _OPERATORS)
    sides = split(split(_UNITTEST_LEAD.sub("", lines[0]), (" : ",))[0], _UNITTEST)
    return sides if len(sides) == 3 else []


def _expected_side(sides: list[str]) -> int | None:
    """Its index. With nothing to go by it is the right one, as is the custom."""
    left, operator, right = sides
    if _look(left) != _look(right):
        return 0 if _look(left) > _look(right) else 2
    reversed_maybe = left.strip().isidentifier() and not right.strip().isidentifier()
    return None if reversed_maybe or operator.endswith(" in ") else 2


def _look(source: str) -> _Look:
    names = set(_NAME.findall(_PLAIN_STRING.sub("", source))) - _NO_VARIABLE
    if not names:
        return _Look.LITERAL
    if all(map(_EXPECTED.search, names)):
        return _Look.NAMED
    return _Look.OBSERVED if any(map(_OBSERVED.search, names)) else _Look.UNKNOWN
