"""Durable acknowledgements, beside two receivers that store nothing."""

import shutil
import subprocess
import sys
import tempfile
import threading
import time
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from benchmarks.load import Answers, for_seconds, send, traffic
from benchmarks.result import Result
from benchmarks.serving import ROOT, App, Server, serving

NAME = "webhooks"
PROBOT = "probot@14.3.2"
ROUNDS = 5
SECONDS = 2
_RECEIVERS = ROOT / "benchmarks" / "receivers"


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as name, serving(Path(name)) as app:
        _, stored, ignored, unheard = traffic(app)
        with _bare(app, Path(name, "bare")) as bare, _probot(app, Path(name, "probot")) as probot:
            loads = {
                "bare": (bare, stored),
                "probot": (probot, stored),
                "stored": (app, stored),
                "bare, ignored": (bare, ignored),
                "ignored": (app, ignored),
                "bare, unheard": (bare, unheard),
                "unheard": (app, unheard),
            }
            rounds: dict[str, list[Answers]] = {label: [] for label in loads}
            working = 0.0
            for number in range(-1, ROUNDS):  # the first warms Node's compiler up
                for label, (server, requests) in loads.items():
                    answers = send(server.url, for_seconds(SECONDS, cycle(requests)))
                    began = time.monotonic()
                    app.drain()  # or its backlog would slow the next one down
                    if number >= 0:
                        rounds[label].append(answers)
                        working += time.monotonic() - began if label == "stored" else 0
        acknowledged, lost = _killed_under_load(app, stored)

    def ratio(ours: str, theirs: str, what: str, at_least: float | None = None) -> Result:
        ratios = [a.rate / b.rate for a, b in zip(rounds[ours], rounds[theirs], strict=True)]
        rates = [f"{median(one.rate for one in rounds[label]):,.0f}" for label in (ours, theirs)]
        detail = (
            f"{' against '.join(rates)} a second; rounds {min(ratios):.2f} to {max(ratios):.2f}"
        )
        return Result(what=what, value=median(ratios), unit="x", at_least=at_least, detail=detail)

    waits = [wait for one in rounds["stored"] for wait in one.waits]
    return [
        ratio("stored", "probot", "stored events, to Probot's rate", 0.4),
        ratio("stored", "bare", "stored events, to bare gidgethub's rate"),
        ratio("ignored", "bare, ignored", "ignored by their action, to bare gidgethub's rate", 0.9),
        ratio("unheard", "bare, unheard", "ignored by their headers, to the same", 0.9),
        Result(
            what="p99 of a stored event's answer",
            value=quantiles(waits, n=100)[-1],
            unit="s",
            at_most=1,
            detail=f"of {len(waits):,} pushes of {len(stored[0]) / 1000:.1f} kB",
        ),
        Result(
            what="events finished",
            value=len(waits) / (working + sum(one.seconds for one in rounds["stored"])),
            unit="a second",
            detail="the rates above are those of a burst, which leaves a backlog",
        ),
        Result(
            what="acknowledged and never handled, after kill -9 under load",
            value=lost,
            unit="",
            at_most=0,
            detail=f"of {acknowledged:,}",
        ),
    ]


def _bare(app: App, folder: Path) -> Server:
    command = [sys.executable, "-P", str(_RECEIVERS / "bare.py")]
    return Server(command, folder, {"WEBHOOK_SECRET": app.hub.webhook_secret})


def _probot(app: App, folder: Path) -> Server:
    folder.mkdir()
    shutil.copy(_RECEIVERS / "probot.mjs", folder)
    quietly = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    install = ["npm", "install", "--prefix", str(folder), *quietly, PROBOT]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    settings = {
        "APP_ID": str(app.hub.app_id),
        "PRIVATE_KEY": app.hub.private_key,
        "WEBHOOK_SECRET": app.hub.webhook_secret,
        "GITHUB_API_URL": app.hub.url,
    }
    return Server(["node", "probot.mjs"], folder, settings)


def _killed_under_load(app: App, requests: list[bytes]) -> tuple[int, int]:
    threading.Timer(SECONDS / 2, app.kill).start()
    queued = send(app.url, cycle(requests), may_die=True).queued
    app.start()
    app.drain()  # after which each stored event has ended well
    return len(queued), len(queued) - len(app.queue.known([f"delivery {id}" for id in queued]))
