"""The resident memory of `flakewarden serve`, idle and over many events."""

import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.load import send, signed
from benchmarks.result import Result
from benchmarks.serving import App, serving

NAME = "memory"
EVENTS = 50_000
AT_ONCE = 1_000
REPOSITORIES = 8
PUSHES_AN_EDIT = 49


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as app:
        requests = cycle(_requests(app))
        idle, sizes = _mebibytes(app), []
        for _ in range(EVENTS // AT_ONCE):
            send(app.url, islice(requests, AT_ONCE))
            app.drain()
            app.hub.requests.clear()
            sizes.append(_mebibytes(app))
        jobs = app.metric("flakewarden_jobs_ended_total")
    fifths = sizes[len(sizes) // 5 - 1 :: len(sizes) // 5]
    return [
        Result(what="idle", value=idle, unit="MiB", at_most=200),
        Result(
            what=f"after {EVENTS:,} events, to after the first fifth of them",
            value=fifths[-1] / fifths[0],
            unit="x",
            at_most=1.05,
            detail=f"{', '.join(f'{size:.0f}' for size in fifths)} MiB; {jobs:,.0f} jobs",
        ),
    ]


def _requests(app: App) -> list[bytes]:
    """Each is stored and handled. An edit has a pull request read from GitHub and judged."""
    hub = app.hub
    for number in range(REPOSITORIES):
        repo = hub.create_repository(f"team/shop{number}", {"README.md": "A shop.\n"})
        app.settle()
        repo.commit("topic", {"README.md": "A small shop.\n"}, "Say more")
        repo.edit_pull(repo.open_pull("topic"), body="More words.")
    app.settle()
    pushes = [one for one in hub.sent if one.payload.get("ref") == "refs/heads/topic"]
    edits = [one for one in hub.sent if one.name == "pull_request.edited"]
    return [signed(one, hub.webhook_secret) for one in PUSHES_AN_EDIT * pushes + edits]


def _mebibytes(app: App) -> float:
    return app.process.memory_info().rss / 2**20
