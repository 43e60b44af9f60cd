"""Watches for the objects that hold others: modules, classes, instances and collections."""

from __future__ import annotations

import _thread
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from operator import is_
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from .places import Place
from .values import (
    ABSENT,
    SCALARS,
    address,
    class_namespace,
    is_a,
    is_scalar,
    lineage,
    literal,
    module_namespace,
    slots_of,
)
from .watches import Difference, Keyed, Watch, keys_and_values

# What Python, pytest and unittest keep there for themselves.
_BOOKKEEPING = frozenset(
    """__builtins__ __warningregistry__ __spec__ __loader__ __slotnames__ __annotations__ __all__
    __dict__ __weakref__ __orig_bases__ __dataclass_fields__ _abc_impl pytestmark _class_cleanups
    tearDown_exceptions _classSetupFailed last_type last_value last_traceback last_exc""".split()  # noqa: SIM905
)
_PLAIN_DICTS = (FunctionType, ModuleType, SimpleNamespace, BaseException, partial)


class Items(Keyed):
    """A dictionary's."""

    __slots__ = ()

    def read(self) -> Any:
        held = self.place.value
        if is_a(held, OrderedDict):  # which keeps an order of its own
            return [*OrderedDict.keys(held)], [*OrderedDict.values(held)]
        return keys_and_values(held)

    @property
    def _base(self) -> Any:
        return OrderedDict if is_a(self.place.value, OrderedDict) else dict

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            self._base.__delitem__(self.place.value, key)
        else:
            self._base.__setitem__(self.place.value, key, value)

    def differences(self) -> list[Difference]:
        now = self.read()
        if (found := self._between(self.before, now)) or all(map(is_, self.before[0], now[0])):
            return found
        is_reordered = sorted(map(address, now[0])) == sorted(map(address, self.before[0]))
        return [Difference(self, self.place, self.before, now)] if is_reordered else []

    def undo(self, difference: Difference) -> None:
        if difference.key is not ABSENT:
            super().undo(difference)
        if difference.key is ABSENT or difference.after is ABSENT:
            # A key that is put back would come last.
            order = {address(key): number for number, key in enumerate(self.before[0])}
            keys, values = self.read()
            self._base.clear(self.place.value)
            ranks = [order.get(address(key), len(order)) for key in keys]
            for at in sorted(range(len(keys)), key=ranks.__getitem__):
                self.put(keys[at], values[at])

    def whole(self, state: Any) -> str | None:
        if len(state[0]) > 20 or not all(map(literal, state[0])):
            return None
        return literal(dict(zip(*state)))  # noqa: B905 (Python 3.8)


class Attributes(Keyed):
    """Those in an instance's or a module's `__dict__`."""

    __slots__ = ("_namespace",)
    by = "attribute"

    def __init__(self, place: Place, namespace: Any) -> None:
        self._namespace = namespace
        super().__init__(place)

    def read(self) -> Any:
        return keys_and_values(self._namespace(self.place.value))

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            del self._namespace(self.place.value)[key]
        else:
            self._namespace(self.place.value)[key] = value

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        is_submodule = (
            before is ABSENT
            and is_a(after, ModuleType)
            and module_namespace(after).get("__name__") == f"{self.place.key}.{key}"
        )
        return type(key) is str and key not in _BOOKKEEPING and not is_submodule


class ClassAttributes(Attributes):
    __slots__ = ()

    def __init__(self, place: Place) -> None:
        super().__init__(place, class_namespace)

    def read(self) -> Any:
        namespace = class_namespace(self.place.value)
        return [*namespace], [*namespace.values()]

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            type.__delattr__(self.place.value, key)
        else:
            type.__setattr__(self.place.value, key, value)


class Slots(Keyed):
    __slots__ = ("_members",)
    by = "attribute"

    def __init__(self, place: Place, members: dict[str, Any]) -> None:
        self._members = members
        super().__init__(place)

    def read(self) -> Any:
        filled = {}
        for name, member in self._members.items():
            with suppress(AttributeError):
                filled[name] = member.__get__(self.place.value)
        return keys_and_values(filled)

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            self._members[key].__delete__(self.place.value)
        else:
            self._members[key].__set__(self.place.value, value)


class Closure(Keyed):
    __slots__ = ()
    by = "closure"

    def _cells(self) -> dict[str, Any]:
        function = self.place.value
        return dict(zip(function.__code__.co_freevars, function.__closure__))  # noqa: B905

    def read(self) -> Any:
        filled = {}
        for name, cell in self._cells().items():
            with suppress(ValueError):
                filled[name] = cell.cell_contents
        return keys_and_values(filled)

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            del self._cells()[key].cell_contents
        else:
            self._cells()[key].cell_contents = value

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        return bool(key != "__class__")


class Members(Watch):
    """A list's, a deque's or a set's."""

    __slots__ = ("_base",)

    def __init__(self, place: Place, base: Any) -> None:
        self._base = base
        super().__init__(place)

    def read(self) -> Any:
        members = self._base.__iter__(self.place.value)
        return tuple(sorted(members, key=address) if self._base is set else members)

    def write(self, state: Any) -> None:
        self._base.clear(self.place.value)
        (set.update if self._base is set else self._base.extend)(self.place.value, state)

    def below(self, dull: frozenset[int] = SCALARS) -> Iterator[Place]:
        # A set's order differs between processes, so its members have no lasting place.
        return items_of(self.place, () if self._base is set else self.before)

    def shown(self, state: Any) -> str | None:
        if self._base is deque or literal(state) is None:
            return None
        return literal(self._base(state))


def items_of(place: Place, members: Any) -> Iterator[Place]:
    for number, member in enumerate(members):
        if not is_scalar(member):
            yield place.step("item", number, member)


def defaults_of(place: Place) -> Iterator[Place]:
    function = place.value
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1]))  # noqa: B905
    for name, value in {**defaults, **(function.__kwdefaults__ or {})}.items():
        if not is_scalar(value):
            yield place.step("default", name, value)


def watches_for(cls: type) -> list[Any]:
    """What makes the watches for an instance of this class, given its place."""
    makers: list[Any] = [Items] if issubclass(cls, dict) else []
    makers += [partial(Members, base=base) for base in (list, deque, set) if issubclass(cls, base)]
    if members := slots_of(cls):
        makers.append(partial(Slots, members=members))
    if namespace := _namespace_of(cls):
        makers.append(partial(Attributes, namespace=partial(_read_namespace, cls, namespace)))
    return makers


def _read_namespace(cls: type, namespace: Any, value: Any) -> Any:
    """A lazy object may have taken another class since it was first seen."""
    return (namespace if type(value) is cls else _namespace_of(type(value)))(value)


def _namespace_of(cls: type) -> Any:
    """What reads an instance's `__dict__`, unless that is a proxy's way to what it stands for."""
    if issubclass(cls, _thread._local):
        return lambda local: _thread._local.__getattribute__(local, "__dict__")
    for base in lineage(cls):
        reader = class_namespace(base).get("__dict__")
        is_pythons = type(reader) is type(vars(FunctionType)["__dict__"]) and (
            reader.__doc__ or ""
        ).startswith("dictionary for instance variables")
        if is_pythons or any(base is plain for plain in _PLAIN_DICTS):
            return reader.__get__
    return None
