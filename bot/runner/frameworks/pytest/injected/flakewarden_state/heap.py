"""Walks from modules and fixtures to all that they hold, and puts a watch on each thing."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from types import (
    BuiltinMethodType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any

from . import holders, opaque
from .places import LIBRARY, PROJECT, Place, root
from .project import Project
from .values import (
    SCALARS,
    address,
    class_flags,
    class_name,
    is_a,
    is_scalar,
    lineage,
    module_namespace,
    module_of,
)
from .watches import Keyed, Watch

# These run the tests, or are watched in a way of their own.
_MACHINERY = frozenset(
    """_pytest pluggy py coverage pytest_cov xdist execnet importlib _frozen_importlib
    _frozen_importlib_external linecache __main__""".split()  # noqa: SIM905
)
_LEFT_ALONE = ("logging.Logger", "logging.Manager", "threading.Thread", "os._Environ")
_PATHS = ("pathlib.PurePath", "pathlib._local.PurePath")  # which change only their own caches
_BOUND = (MethodType, BuiltinMethodType, MethodWrapperType)
_DESCRIPTORS = (GetSetDescriptorType, MemberDescriptorType, MethodDescriptorType)
_INERT = SCALARS | {*map(address, (*_DESCRIPTORS, WrapperDescriptorType, frozenset))}
# Most of what a library has by name. Only a look at the whole of it goes into these.
_METHODS = (*_BOUND, classmethod, staticmethod, property)
_CODE = frozenset(map(address, (FunctionType, ModuleType, *_METHODS, tuple)))
_HEAP_TYPE = 1 << 9
_DEEPEST, _MOST_BELOW = 12, 2000
_MOST_A_ROOT, _MOST_WATCHES = 20_000, 300_000


def _is_machinery(module: str) -> bool:
    package = module.partition(".")[0]
    return package in _MACHINERY or package.startswith("flakewarden_")


class Heap:
    """Each object is watched once, at its shortest path from the first module that has it."""

    def __init__(self, project: Project, *, whole_libraries: bool) -> None:
        self.watches: list[Watch] = []
        self._project, self._whole_libraries = project, whole_libraries
        self._dull_nearby = _INERT if whole_libraries else _INERT | _CODE
        self._makers: dict[int, tuple[type, list[Any]]] = {}
        # Kept alive, so that no other object gets the same address.
        self._seen: dict[int, Any] = {}
        self.leave_alone(sys.modules, sys.path_importer_cache, getattr(os.environ, "_data", None))

    def leave_alone(self, *values: Any) -> None:
        self._seen.update((address(value), value) for value in values)

    def add_modules(self) -> None:
        """Those that are new. Python lists a module after those that it imports."""
        own: list[Watch] = []
        libraries: list[Watch] = []
        for name, module in [*sys.modules.items()]:
            if address(module) in self._seen or not is_a(module, ModuleType) or _is_machinery(name):
                continue
            namespace = module_namespace(module)
            if getattr(namespace.get("__spec__"), "_initializing", False):
                continue
            self.leave_alone(module, namespace)
            file = self._project.file(namespace.get("__file__"))
            rank = PROJECT if file else LIBRARY
            place = root(name, "global", rank, module, module=name, module_file=file)
            watch: Watch = holders.Attributes(place, module_namespace)
            self.watches.append(watch)
            (own if file else libraries).append(watch)
        further = []
        for watch in libraries:
            further += self._walk(watch.below(self._dull_nearby), near=True)
        for watch in own:
            self.add(watch.below(_INERT))
        if self._whole_libraries:
            self._walk(further, near=False, most=_MOST_WATCHES)

    def add(self, places: Iterable[Place]) -> None:
        self._walk(places, near=False)

    def _walk(self, places: Iterable[Place], near: bool, most: int = _MOST_A_ROOT) -> list[Place]:
        """If it is to stay `near`, it watches only what a module or a class holds by name.

        Then it returns the places beyond, if they will be wanted.
        """
        queue = deque(places)
        further: list[Place] = []
        most = min(len(self.watches) + most, _MOST_WATCHES)
        while queue and len(self.watches) < most:
            place = queue.popleft()
            if address(place.value) in self._seen or place.depth > _DEEPEST:
                continue
            if near and type(place.value) is FunctionType:
                further.append(place)
                continue
            with suppress(Exception):  # an object that cannot be read cannot be undone either
                below = self._visit(place, self._dull_nearby if near else _INERT)
                if not near or is_a(place.value, type):
                    queue.extend(below)
                elif self._whole_libraries:
                    further.extend(below)
        return further

    def _visit(self, place: Place, dull: frozenset[int]) -> Iterator[Place]:
        value = place.value
        if type(value) is staticmethod or type(value) is classmethod:
            place.value = value.__func__
            return iter([place])
        if is_scalar(value) or self._belongs_elsewhere(place):
            return iter(())
        self._seen[address(value)] = value
        made = [make(place) for make in self._makers_for(value)]
        self.watches += made
        return islice(self._below(place, made, dull), _MOST_BELOW)

    def _below(self, place: Place, watches: list[Watch], dull: frozenset[int]) -> Iterator[Place]:
        value = place.value
        for watch in watches:
            yield from watch.below(dull)
        if type(value) is FunctionType:
            yield from holders.defaults_of(place)
        elif is_a(value, tuple):
            yield from holders.items_of(place, tuple.__iter__(value))
        elif is_a(value, _BOUND):
            yield place.step("attribute", "__self__", value.__self__)
        elif type(value) is property:
            yield place.step("attribute", "fget", value.fget)

    def _belongs_elsewhere(self, place: Place) -> bool:
        """Whether it is a listed module, or a class or function that its own has by name."""
        value = place.value
        if is_a(value, ModuleType):
            return sys.modules.get(module_namespace(value).get("__name__")) is value
        if type(value) is FunctionType:
            module, name = value.__module__, value.__name__
        elif is_a(value, type):
            module, name = module_of(value), class_name(value).rpartition(".")[2]
        else:
            return False
        if type(module) is not str or module == place.origin.clues.get("module"):
            return False
        home = sys.modules.get(module)
        is_at_home = is_a(home, ModuleType) and module_namespace(home).get(name) is value
        return is_at_home or _is_machinery(module)

    def _makers_for(self, value: Any) -> list[Any]:
        cls = type(value)
        if issubclass(cls, type):
            return [holders.ClassAttributes] if class_flags(value) & _HEAP_TYPE else []
        if address(cls) not in self._makers:
            makers = holders.watches_for(cls) + opaque.watches_for(cls, self._replace)
            names = map(class_name, lineage(cls))
            if _is_machinery(module_of(cls)) or any(name in _LEFT_ALONE + _PATHS for name in names):
                makers = []
            self._makers[address(cls)] = cls, makers
        makers = self._makers[address(cls)][1]
        return [*makers, holders.Closure] if cls is FunctionType and value.__closure__ else makers

    def _replace(self, old: Any, new: Any) -> None:
        """Puts the new object wherever the old one, or a method of it, is held by a key."""
        for watch in self.watches:
            if isinstance(watch, Keyed):
                for key, value in zip(*watch.read()):  # noqa: B905 (Python 3.8)
                    if value is old:
                        watch.put(key, new)
                    elif type(value) is MethodWrapperType and value.__self__ is old:
                        watch.put(key, getattr(new, value.__name__))
