"""Watches for what the whole process shares: variables, modules, loggers, signals, threads."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found,unused-ignore]
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .places import NOISE, PROCESS, PROJECT, Place, root
from .values import ABSENT, class_name, is_a, module_namespace, module_of
from .watches import Keyed, keys_and_values

# Bound now, since a test may replace them.
_environ, _tzset = os.environ, time.tzset
_NEW_LOGGER = {"level": 0, "propagate": True, "disabled": False, "handlers": (), "filters": ()}
_DECIMAL = ("prec", "rounding", "Emin", "Emax", "capitals", "clamp")
_SIGNALS = {one.name: one.value for one in signal.Signals}
_WAIT_FOR_THREAD = 2  # seconds


class _Shared(Keyed):
    """Each of its keys is a root of its own."""

    start = ""  # of its ids

    def __init__(self) -> None:
        super().__init__(root("", "", PROCESS))

    def covers(self, wanted: str) -> bool:
        return wanted.startswith(self.start)


class Environment(_Shared):
    start = "variable"
    _last: Any = None, None

    def read(self) -> Any:
        encoded = getattr(_environ, "_data", _environ)
        if self._last[0] != encoded:  # decoding them all is slow
            self._last = dict(encoded), keys_and_values(dict(_environ))
        return self._last[1]

    def put(self, key: Any, value: Any) -> None:
        if value is ABSENT:
            del _environ[key]
        else:
            _environ[key] = value
        if key == "TZ":
            _tzset()

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        return not key.startswith(("PYTEST_CURRENT_TEST", "COV_CORE_"))

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        return root(f"os.environ[{key!r}]", "variable", PROJECT, what="variable", subject=key)


class Modules(_Shared):
    """The entries of `sys.modules`."""

    start = "globalsys.modules["

    def __init__(self, is_imported: Callable[[str], bool]) -> None:
        self._is_imported = is_imported
        super().__init__()

    def read(self) -> Any:
        return keys_and_values(sys.modules)

    def put(self, key: Any, value: Any) -> None:
        package, _, name = key.rpartition(".")
        held, parent = sys.modules.pop(key, ABSENT), sys.modules.get(package)
        if value is not ABSENT:
            sys.modules[key] = value
        # `from package import name` looks there first.
        if is_a(parent, ModuleType) and module_namespace(parent).get(name) is held:
            delattr(parent, name) if value is ABSENT else setattr(parent, name, value)

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        return type(key) is str and not (before is ABSENT and self._is_imported(key))

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        return root(f"sys.modules[{key!r}]", "global", PROCESS, what="module", subject=key)


class Imported(Modules):
    """The modules that an earlier test was the first to import."""

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        return before is ABSENT and self._is_imported(key)

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        return root(f"sys.modules[{key!r}]", "global", NOISE + 1, what="module", subject=key)


class Loggers(_Shared):
    start = "globallogging.getLogger("

    def __init__(self, logging: Any) -> None:
        self._logging = logging
        super().__init__()

    def _all(self) -> dict[str, Any]:
        named = {**self._logging.root.manager.loggerDict, "": self._logging.root}
        return {name: one for name, one in named.items() if hasattr(one, "handlers")}

    def read(self) -> Any:
        """Only what differs from a new logger's, so that to make one changes nothing."""
        unusual = {}
        for name, logger in self._all().items():
            for attribute, usual in _NEW_LOGGER.items():
                value = getattr(logger, attribute)
                if usual == ():
                    value = tuple(one for one in value if not _is_pytests(one))
                if value != usual:
                    unusual[name, attribute] = value
        return keys_and_values(unusual)

    def put(self, key: Any, value: Any) -> None:
        logger, attribute = self._all()[key[0]], key[1]
        value = _NEW_LOGGER[attribute] if value is ABSENT else value
        if _NEW_LOGGER[attribute] == ():
            value = [*value, *filter(_is_pytests, getattr(logger, attribute))]
        setattr(logger, attribute, value)
        logger.setLevel(logger.level)  # which empties the caches of levels

    def differences(self) -> Any:
        return [
            one._replace(
                before=_NEW_LOGGER[one.key[1]] if one.before is ABSENT else one.before,
                after=_NEW_LOGGER[one.key[1]] if one.after is ABSENT else one.after,
            )
            for one in super().differences()
        ]

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        name = f"logging.getLogger({repr(key[0]) if key[0] else ''})"
        logger = root(name, "global", PROCESS, what="logger", subject=key[0])
        return logger.step("attribute", key[1], ABSENT)


def _is_pytests(handler: object) -> bool:
    return module_of(type(handler)).startswith("_pytest.")


class Decimals(_Shared):
    start = "globaldecimal.getcontext()"

    def __init__(self, decimal: Any) -> None:
        self._context = decimal.getcontext
        super().__init__()

    def read(self) -> Any:
        context = self._context()
        values = [getattr(context, name) for name in _DECIMAL]
        return [*_DECIMAL, "traps"], [*values, tuple(dict(context.traps).items())]

    def put(self, key: Any, value: Any) -> None:
        setattr(self._context(), key, dict(value) if key == "traps" else value)

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        context = root("decimal.getcontext()", "global", PROCESS, what="decimal")
        return context.step("attribute", key, ABSENT)


class Signals(_Shared):
    start = "globalsignal.getsignal("

    def read(self) -> Any:
        return [*_SIGNALS], [*map(_signal.getsignal, _SIGNALS.values())]

    def put(self, key: Any, value: Any) -> None:
        _signal.signal(_SIGNALS[key], value)

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        name = f"signal.getsignal(signal.{key})"
        return root(name, "global", PROCESS, what="signal", subject=key)


class Threads(_Shared):
    start = "timer"

    def read(self) -> Any:
        running = [thread for thread in threading.enumerate() if thread.is_alive()]
        return running, running

    def put(self, key: Any, value: Any) -> None:
        if is_a(key, threading.Timer):
            key.cancel()
        else:
            import ctypes  # slow, and seldom needed

            ident, stop = ctypes.c_ulong(key.ident), ctypes.py_object(SystemExit)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, stop)
        key.join(_WAIT_FOR_THREAD)

    def minds(self, key: Any, before: Any, after: Any) -> bool:
        return before is ABSENT and not _is_pytest_timeouts(key)

    def place_of(self, key: Any, value: Any, number: int) -> Place:
        subject = getattr(_work_of(key), "__qualname__", "")
        name = f"{class_name(type(key))}({subject})"
        return root(name, "timer", PROCESS, what="thread", subject=subject)


def _work_of(thread: Any) -> Any:
    return vars(thread).get("function") or vars(thread).get("_target")


def _is_pytest_timeouts(thread: Any) -> bool:
    return getattr(_work_of(thread), "__module__", "") == "pytest_timeout"
