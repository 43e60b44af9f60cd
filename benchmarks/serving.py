"""Servers as processes of their own on loopback: `flakewarden serve`, and its baselines."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from flakewarden.bot.demo.stage import settings_for, stand_in
from flakewarden.bot.demo.standin import StandIn
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Queue

ROOT = Path(__file__).resolve().parent.parent
PUBLIC_URL = "http://127.0.0.1:1"  # only ever the start of links


def wait_for(condition: Callable[[], object], within: float = 600) -> None:
    deadline = time.monotonic() + within
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"the benchmark has waited for {within} s")
        time.sleep(0.05)


class Server:
    """A command that prints the address that it listens on. It inherits no settings."""

    def __init__(self, command: Sequence[str], folder: Path, settings: Mapping[str, str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._command, self._folder, self._log = command, folder, folder / "log"
        self._environ = {"PATH": os.environ["PATH"], **settings}

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def start(self) -> None:
        with self._log.open("wb") as log:
            self._child = subprocess.Popen(
                self._command, cwd=self._folder, env=self._environ, stdout=log, stderr=log
            )
        self.process = psutil.Process(self._child.pid)
        wait_for(self._listens)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def _listens(self) -> bool:
        if self._child.poll() is not None:
            raise RuntimeError(f"{self._command} has ended:\n{self._log.read_text()}")
        if said := re.search(r"listens on (http://\S+)\s", self._log.read_text()):
            self.url = said[1]
        return bool(said)


class App(Server):
    """`flakewarden serve` as it ships, on SQLite, against a stand-in for GitHub."""

    def __init__(self, hub: StandIn, folder: Path) -> None:
        self.hub, self.data = hub, folder / "data"
        settings = settings_for(hub, PUBLIC_URL, self.data)
        command = [sys.executable, "-P", "-m", "flakewarden", "serve", "--port", "0"]
        super().__init__(
            command, folder, {f"FLAKEWARDEN_{k.upper()}": settings[k] for k in settings}
        )
        self.ledger_url = f"sqlite:///{self.data / 'ledger.sqlite'}"
        self.queue_database = connect(f"sqlite:///{self.data / 'queue.sqlite'}", queue=True)
        self.queue = Queue(self.queue_database)

    def start(self) -> None:
        super().start()
        self.hub.webhook_url = f"{self.url}/webhook"

    def drain(self) -> None:
        wait_for(lambda: not self.queue.census().in_flight)
        if failed := self.queue.failed():
            raise RuntimeError(f"an event has failed: {failed[0].error}")

    def settle(self) -> None:
        """Delivers webhooks until the App has nothing left to do."""
        self.drain()
        while self.hub.deliver():
            self.drain()

    def metric(self, name: str) -> float:
        """A metric's sum over its labels."""
        connection = HTTPConnection(urlsplit(self.url).netloc)
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
        connection.close()
        return sum(map(float, re.findall(rf"^{name}(?:{{.*}})? (\S+)$", text, re.MULTILINE)))


@contextmanager
def serving(folder: Path) -> Iterator[App]:
    with stand_in(folder / "github", lambda: datetime.now(UTC)) as hub:
        hub.rate_limit = 10**9  # a row packs days of work into minutes
        app = App(hub, folder / "app")
        with app:
            yield app
        app.queue_database.dispose()
