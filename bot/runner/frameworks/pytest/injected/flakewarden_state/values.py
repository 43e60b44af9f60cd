"""Looks at any object without running its code: no property, `__eq__` or `__repr__` is called."""

from __future__ import annotations

from types import MemberDescriptorType, ModuleType
from typing import Any

ABSENT: Any = type("Absent", (), {})()
# As `id` does, this tells living objects apart, but it is not reported to each audit hook.
address = object.__hash__
SCALARS = frozenset(map(address, (type(None), bool, int, float, complex, str, bytes, type(ABSENT))))
_COLLECTIONS = frozenset(map(address, (list, tuple, set, frozenset)))
_LONGEST_LITERAL, _MOST_ITEMS, _DEEPEST = 200, 20, 3

# Past any metaclass.
class_namespace = vars(type)["__dict__"].__get__
lineage = vars(type)["__mro__"].__get__
class_flags = vars(type)["__flags__"].__get__
_qualified_name = vars(type)["__qualname__"].__get__
module_namespace = vars(ModuleType)["__dict__"].__get__


def is_a(value: object, classes: Any) -> bool:
    """`isinstance` would ask a proxy for its `__class__`, and so wake it."""
    return issubclass(type(value), classes)


def is_scalar(value: object) -> bool:
    return address(type(value)) in SCALARS


def same(one: Any, other: Any) -> bool:
    if one is other or type(one) is not type(other):
        return one is other
    if type(one) is tuple:
        return len(one) == len(other) and all(map(same, one, other))
    return is_scalar(one) and bool(one == other)


def module_of(cls: type) -> str:
    try:
        module = vars(type)["__module__"].__get__(cls)
    except AttributeError:
        return ""
    return module if type(module) is str else ""


def class_name(cls: type) -> str:
    module = module_of(cls)
    return ("" if module in ("", "builtins") else f"{module}.") + str(_qualified_name(cls))


def is_mock(value: object) -> bool:
    return any(_qualified_name(cls) == "NonCallableMock" for cls in lineage(type(value)))


def slots_of(cls: type) -> dict[str, Any]:
    return {
        name: member
        for base in lineage(cls)
        if "__slots__" in class_namespace(base)
        for name, member in class_namespace(base).items()
        if type(member) is MemberDescriptorType
    }


def _is_literal(value: Any, depth: int) -> bool:
    if type(value) is float:
        return value - value == 0  # code cannot write inf or nan
    if type(value) is int:
        return bool(value.bit_length() < _LONGEST_LITERAL)
    if type(value) is str or type(value) is bytes:
        return len(value) <= _LONGEST_LITERAL
    if type(value) is not dict and address(type(value)) not in _COLLECTIONS:
        return is_scalar(value) and value is not ABSENT
    if not depth or len(value) > _MOST_ITEMS:
        return False
    parts = [*value, *value.values()] if type(value) is dict else value
    return all(_is_literal(part, depth - 1) for part in parts)


def literal(value: object) -> str | None:
    """Its `repr`, if that is short and would make it again."""
    text = repr(value) if _is_literal(value, _DEEPEST) else None
    return text if text and len(text) <= _LONGEST_LITERAL else None
