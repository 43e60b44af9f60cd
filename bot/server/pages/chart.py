"""Lays a test's runs out as stacked bars, one for each stretch of time."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

WIDTH, HEIGHT = 100, 120  # in percent of the page's column, and in pixels

_MOST_BARS, _FEWEST_BARS = 60, 14
_LEAST_HEIGHT = 3  # one failure among hundreds of passes must still show
_DAY = 86_400
_STEPS = {60: "minute", 600: "10 minutes", 3600: "hour", _DAY: "day"}
_STACKED = ("flaked", "failed", "passed")  # from the axis up


@dataclass(frozen=True)
class Bar:
    """The runs of one stretch of time, stacked by outcome."""

    x: float
    width: float
    when: str
    counts: Counter[str]
    parts: list[tuple[str, float, float]]  # outcome, top, height


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    step: str
    tallest: int
    height: int = HEIGHT


def chart(runs: Sequence[Mapping[str, Any]]) -> Chart:
    times = [int(datetime.fromisoformat(run["at"]).timestamp()) for run in runs]
    least = (max(times) - min(times)) / (_MOST_BARS - 1)
    step = next((one for one in _STEPS if one >= least), math.ceil(least / _DAY) * _DAY)
    stretches: dict[int, Counter[str]] = defaultdict(Counter)
    for at, run in zip(times, runs, strict=True):
        stretches[at // step][run["outcome"]] += 1
    slots = max(max(stretches) - min(stretches) + 1, _FEWEST_BARS)
    first = max(stretches) - slots + 1  # so that the newest is at the right edge
    pitch, tallest = WIDTH / slots, max(counts.total() for counts in stretches.values())
    form = "%b %d" if step >= _DAY else "%b %d %H:%M"
    bars = [
        Bar(
            x=round((slot + 0.1) * pitch, 2),
            width=round(pitch * 0.8, 2),
            when=datetime.fromtimestamp((first + slot) * step, UTC).strftime(form),
            counts=stretches[first + slot],
            parts=_stack(stretches[first + slot], tallest),
        )
        for slot in range(slots)
    ]
    return Chart(bars, _STEPS.get(step, f"{step // _DAY} days"), tallest)


def _stack(counts: Counter[str], tallest: int) -> list[tuple[str, float, float]]:
    parts, top = [], float(HEIGHT)
    for outcome in _STACKED:
        if counts[outcome]:
            height = round(max(HEIGHT * counts[outcome] / tallest, _LEAST_HEIGHT), 1)
            top = round(top - height, 1)
            parts.append((outcome, top, height))
    return parts
