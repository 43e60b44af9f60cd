"""From an upload to its Check Run: against a tenth of the history, and the first release."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from statistics import median, quantiles

from benchmarks import first_release, past, shop
from benchmarks.result import Result
from benchmarks.serving import PUBLIC_URL, App, serving
from flakewarden.bot.demo.standin import Exchange
from flakewarden.bot.github import GitHubApp
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.runner.client import Client
from flakewarden.checks.runs.upload import Origin
from flakewarden.handlers.ports.events import Event, RepositoryChanged
from flakewarden.handlers.ports.records import PullState
from flakewarden.handlers.routing import Router, where

NAME = "history"
RUNS = 10_000
TESTS = shop.suite_of(5_000)
SUSPECTS = TESTS[:: shop.TESTS_A_FILE]
LEASED = SUSPECTS[::2]
FLAKES = 2  # of each suspect
PAIRS = 20

_Sample = Callable[[], float]


class Site:
    """One App with one open pull request, which gets a push and an upload for each sample."""

    def __init__(self, app: App, runs: int) -> None:
        self.app = app
        self.repo = app.hub.create_repository(shop.NAME, {"README.md": "A shop.\n"})
        self.repo.commit("topic", {"README.md": "A small shop.\n"}, "Say more")
        self.pull = self.repo.open_pull("topic")
        app.settle()
        app.kill()
        with closing(Ledger(app.ledger_url)) as ledger:
            token = ledger.tokens.create(self.repo.id, "", datetime.now(UTC))[1]
            [state] = ledger.of(self.repo.id).records(PullState).all()
        past.write_pulls(app.ledger_url, self.repo.id, TESTS, runs, state)
        past.write_flakes(app.ledger_url, self.repo.id, TESTS, SUSPECTS, range(FLAKES))
        self._lease()
        app.start()
        app.settle()
        self._client = Client(app.url, {"FLAKEWARDEN_TOKEN": token})
        self._written: SimpleQueue[float] = SimpleQueue()
        self._uploads = 0

    def sample(self) -> float:
        """A leased test fails, so the upload's answer takes a judgement too."""
        self._uploads += 1
        head = self.repo.commit("topic", {"shop.py": f"COUNT = {self._uploads}\n"}, "Count")
        self.app.settle()
        time.sleep(1)  # or the pacing of writes to GitHub would be what is timed
        origin = Origin(head=head, base=self.repo.sha("main"), pull=self.pull.number, target="main")
        failures = [shop.failure(LEASED[self._uploads])]
        upload = shop.upload(origin, self.repo.store.commits[head].tree, TESTS, failures)
        self.app.hub.on_request.append(self._note_write)
        began = time.perf_counter()
        receipt = self._client.upload(shop.NAME, upload)
        seconds = self._written.get(timeout=120) - began
        self.app.hub.on_request.clear()
        self.app.settle()
        check, title = (
            self.repo.check(head),
            f"{len(SUSPECTS) - len(LEASED)} red, {len(LEASED)} owned",
        )
        if not (receipt.owned and check and check.title == title):
            raise RuntimeError(
                f"the verdict is not the one to time: {receipt}, {check and check.title}"
            )
        return seconds

    def _note_write(self, exchange: Exchange) -> None:
        wrote = exchange.method != "GET" and "/check-runs" in exchange.path
        if wrote and exchange.response["head_sha"] == self.pull.head:
            self._written.put(time.perf_counter())

    def _lease(self) -> None:
        """Apart from the server, which would take a second over each lease's issue."""
        hub = self.app.hub
        self.repo.commit("main", shop.lease_file(LEASED, hub.clock().date()), "Lease")
        github = GitHubApp(
            app_id=str(hub.app_id),
            private_key=hub.private_key,
            api_url=hub.url,
            wait=lambda _: None,
        )
        with github, closing(Ledger(self.app.ledger_url)) as ledger:
            router = Router(github, ledger, hub.clock, PUBLIC_URL)
            [repository] = ledger.repositories()
            events: list[Event] = [RepositoryChanged(**where(repository))]
            while events:
                events += router.handle(event := events.pop())
                events += router.summon(event)


def measure() -> list[Result]:
    with _site(RUNS // 10) as small, _site(RUNS) as large:
        same = _compare(large.sample, small.sample, PAIRS)
        sizes = [past.size_of(site.app.ledger_url) for site in (large, small)]
        more = range(FLAKES, 10 * FLAKES)
        past.write_flakes(large.app.ledger_url, large.repo.id, TESTS, SUSPECTS, more)
        large.sample()
        with first_release.sampling(RUNS, 10 * FLAKES) as first:
            flakier = _compare(large.sample, first, PAIRS // 2)
    return [
        _ratio("upload to Check Run, to a tenth of the history", same, 1.3),
        Result(
            what="its p95",
            value=quantiles([ours for ours, _ in same], n=20, method="inclusive")[-1],
            unit="s",
            at_most=2,
            detail=" against ".join(sizes),
        ),
        _ratio(f"with {10 * FLAKES} flakes for each suspect, to the first release", flakier, 0.25),
    ]


@contextmanager
def _site(runs: int) -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as app:
        site = Site(app, runs)
        site.sample()
        yield site


def _compare(ours: _Sample, theirs: _Sample, pairs: int) -> list[tuple[float, float]]:
    orders = [(ours, theirs) if pair % 2 else (theirs, ours) for pair in range(pairs)]
    times = [{sample: sample() for sample in order} for order in orders]
    return [(pair[ours], pair[theirs]) for pair in times]


def _ratio(what: str, pairs: list[tuple[float, float]], at_most: float) -> Result:
    ours, theirs = map(median, zip(*pairs, strict=True))
    detail = f"{ours:.2f} s against {theirs:.2f} s, medians of {len(pairs)} pairs"
    return Result(what=what, value=ours / theirs, unit="x", at_most=at_most, detail=detail)
