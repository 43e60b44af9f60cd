"""Lines that turn an instant into local time, or back. Undone, a line does so in the usual zone."""

from __future__ import annotations

import datetime
import os
import time
import types
from typing import Any

from .sites import ORDERS, Shim, is_undone
from .wrapping import Hook, wrap

_CALLS: dict[Any, tuple[str, ...]] = {
    time: ("localtime", "mktime", "ctime", "asctime", "strftime"),
    datetime.date: ("today", "fromtimestamp"),
    datetime.datetime: ("today", "now", "fromtimestamp", "astimezone", "timestamp"),
}
_CONSTANTS = ("timezone", "altzone", "daylight", "tzname")
_ODD = os.environ.get("TZ")
_tzset, _putenv = time.tzset, os.putenv
_is_switched = False


def _switch(zone: str | None) -> None:
    if zone is None:
        os.unsetenv("TZ")
    else:
        _putenv("TZ", zone)
    _tzset()


def _in_its_zone(real: Any, /, *arguments: Any, **options: Any) -> Any:
    global _is_switched
    # A test that sets a zone of its own keeps it.
    if _is_switched or os.environ.get("TZ") != _ODD or not is_undone("clock"):
        return real(*arguments, **options)
    _is_switched = True
    _switch(ORDERS["zone"])
    try:
        return real(*arguments, **options)
    finally:
        _switch(_ODD)
        _is_switched = False


def _constant(name: str) -> property:
    def read(module: Any) -> Any:
        return vars(module)[name]

    hook = Hook(read, f"time.{name}", _in_its_zone, binds=False)
    return property(hook, lambda module, value: vars(module).update({name: value}))


def watch(shim: Shim) -> None:
    for owner, names in _CALLS.items():
        for name in names:
            wrap(owner, name, _in_its_zone)
    constants = {name: _constant(name) for name in _CONSTANTS}
    time.__class__ = type("module", (types.ModuleType,), constants)
