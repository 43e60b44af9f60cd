"""The resident memory of `flakewarden serve`, idle and over many events."""

import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.load import send, traffic
from benchmarks.result import Result
from benchmarks.serving import App, serving

NAME = "memory"
EVENTS = 50_000
AT_ONCE = 1_000
# Of 100 events. As on GitHub, most are news of checks, which the App reads and ignores.
EDITS, PUSHES, IGNORED = 2, 18, 80


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as app:
        made = traffic(app)
        requests = cycle(EDITS * made.edits + PUSHES * made.pushes + IGNORED * made.ignored)
        idle, sizes = _mebibytes(app), []
        for _ in range(EVENTS // AT_ONCE):
            send(app.url, islice(requests, AT_ONCE))
            app.drain()
            app.hub.requests.clear()
            sizes.append(_mebibytes(app))
        handled = app.metric("flakewarden_jobs_ended_total")
    fifths = sizes[len(sizes) // 5 - 1 :: len(sizes) // 5]
    return [
        Result(what="idle", value=idle, unit="MiB", at_most=200),
        Result(
            what=f"after {EVENTS:,} events, to after the first fifth of them",
            value=fifths[-1] / fifths[0],
            unit="x",
            at_most=1.05,
            detail=f"{', '.join(f'{size:.0f}' for size in fifths)} MiB; {handled:,.0f} handled",
        ),
    ]


def _mebibytes(app: App) -> float:
    return app.process.memory_info().rss / 2**20
