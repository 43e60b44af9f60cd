"""Puts a hook in the place of a function, a method or a built-in type's method."""

from __future__ import annotations

import ctypes
import gc
import inspect
import types
from collections.abc import Callable
from typing import Any

_CLASS_METHODS = (classmethod, types.ClassMethodDescriptorType)


class Hook:
    """Calls `around(real, ...)`. Its label is the call as code would write it."""

    def __init__(self, real: Any, label: str, around: Callable[..., Any], binds: bool) -> None:
        self.real, self.label, self.around, self.binds = real, label, around, binds

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        return self.around(self.real, *arguments, **options)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return types.MethodType(self, instance) if self.binds and instance is not None else self

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "real"), name)

    def __deepcopy__(self, memo: Any) -> Hook:
        return self


def only_label(real: Any, /, *arguments: Any, **options: Any) -> Any:
    return real(*arguments, **options)


def wrap(owner: Any, name: str, around: Callable[..., Any], label: str = "") -> None:
    label = label or f"{owner.__name__}.{name}()"
    if not isinstance(owner, type):
        setattr(owner, name, Hook(getattr(owner, name), label, around, binds=False))
        return
    real = inspect.getattr_static(owner, name)

    def of_class(kind: type, /, *arguments: Any, **options: Any) -> Any:
        return real.__get__(None, kind)(*arguments, **options)

    hook: Any = Hook(real, label, around, binds=True)
    if isinstance(real, _CLASS_METHODS):
        hook = classmethod(Hook(of_class, label, around, binds=True))
    try:
        setattr(owner, name, hook)
    except TypeError:  # a built-in type
        gc.get_referents(vars(owner))[0][name] = hook
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
