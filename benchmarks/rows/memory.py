"""The resident memory of `flakewarden serve`, idle and over many events."""

import tempfile
import time
from pathlib import Path

from benchmarks.load import send, traffic
from benchmarks.result import Result
from benchmarks.serving import App, serving

NAME = "memory"
STORED = 200_000
# For each repository in a round, which stores 10,000 events and then waits until they are worked.
EDITS, PUSHES, IGNORED = 6, 1_244, 250


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as app:
        made = traffic(app)
        requests = EDITS * made.edits + PUSHES * made.pushes + IGNORED * made.ignored
        idle, began, stored, sizes = _mebibytes(app), time.monotonic(), 0, []
        while stored < STORED:
            stored += len(send(app.url, requests).queued)
            app.drain()
            app.hub.requests.clear()
            sizes.append(_mebibytes(app))
        handled, seconds = app.metric("flakewarden_jobs_ended_total"), time.monotonic() - began
    quarters = sizes[len(sizes) // 4 - 1 :: len(sizes) // 4]
    shown = ", ".join(f"{size:.1f}" for size in quarters)
    return [
        Result(what="idle", value=idle, unit="MiB", at_most=200),
        Result(
            what=f"after {stored:,} stored events, to after the first quarter of them",
            value=quarters[-1] / quarters[0],
            unit="x",
            at_most=1.01,
            detail=f"{shown} MiB; {handled:,.0f} handled in {seconds:.0f} s",
        ),
    ]


def _mebibytes(app: App) -> float:
    return app.process.memory_info().rss / 2**20
