"""Has a built-in shim act anew in each test of a suite, and not once in its process."""

import time
from collections.abc import Callable
from types import SimpleNamespace

import pytest

from .. import builtin


class _Count:
    """Stands for `itertools.count`, by which a shim counts its readings and its pauses."""

    def __init__(self, start: int = 0) -> None:
        self.start, self.taken = start, 0
        _counts.append(self)

    def __next__(self) -> int:
        self.taken += 1
        return self.start + self.taken - 1


_counts: "list[_Count]" = []


def each(kind: str, number: int) -> "Callable[[], None]":
    """Installs the shim, and gives the hook that starts its counts again."""
    vars(builtin)["itertools"] = SimpleNamespace(count=_Count)
    if kind == "stall":
        _stall_in_no_time()
    builtin.install(kind, number)

    @pytest.hookimpl(tryfirst=True)
    def count_anew() -> None:
        for count in _counts:
            count.taken = 0

    return count_anew


def _stall_in_no_time() -> None:
    """The clocks jump ahead, since a real stall in each of a thousand tests would take minutes."""
    lost = 0.0

    def jump(seconds: float) -> None:
        nonlocal lost
        lost += seconds

    def ahead(read: "Callable[[], float]") -> "Callable[[], float]":
        return lambda: read() + lost

    vars(builtin).update(_sleep=jump, _time=ahead(time.time))
    for name in ("monotonic", "perf_counter"):
        setattr(time, name, ahead(getattr(time, name)))
