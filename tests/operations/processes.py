"""The App as real processes on loopback, against a stand-in that the test owns."""

import itertools
import os
import re
import subprocess
import sys
import threading
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from flakewarden.bot.demo.stage import Clock, settings_for
from flakewarden.bot.runner.client import Client
from tests.conftest import ROOT
from tests.stories.driver import Story

PUBLIC_URL = "http://127.0.0.1:1"  # only ever an audience and the start of links
FLAKEWARDEN = (sys.executable, "-P", "-m", "flakewarden")
SERVE = (*FLAKEWARDEN, "serve", "--port", "0")
_POLL = threading.Event()


def eventually(condition, within=120, saying=lambda: ""):
    """Another process cannot tell us, so we poll. Returns what the condition gave."""
    deadline = time.monotonic() + within
    while not (result := condition()):
        assert time.monotonic() < deadline, f"not within {within} s\n{saying()}"
        _POLL.wait(0.05)
    return result


class Host:
    """A folder and an environment, in which commands and servers run."""

    def __init__(self, hub, folder, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.settings = settings_for(hub, PUBLIC_URL, folder / "data") | settings
        self.servers = []
        self._numbers = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.servers:
            server.kill()

    @property
    def environment(self):
        ours = {f"FLAKEWARDEN_{name.upper()}": value for name, value in self.settings.items()}
        return os.environ | ours | {"PYTHONPATH": str(ROOT), "no_proxy": "127.0.0.1"}

    def run(self, *arguments, input=None):
        command = [*FLAKEWARDEN, *map(str, arguments)]
        options = {"capture_output": True, "text": True, "timeout": 120, "input": input}
        return subprocess.run(command, cwd=self.folder, env=self.environment, **options)

    def start(self, command=SERVE):
        self.servers.append(Server(self, command, self.folder / f"{next(self._numbers)}.log"))
        return self.servers[-1]

    def logs(self):
        return "\n".join(server.log()[-3000:] for server in self.servers)


class Server:
    def __init__(self, host, command, log):
        self._log = log
        self._url = None
        with log.open("wb") as file:
            self.process = subprocess.Popen(
                command, cwd=host.folder, env=host.environment, stdout=file, stderr=file
            )

    @property
    def url(self):
        """Waits until it listens."""
        return eventually(self.listening, saying=self.log)

    def listening(self):
        if not self._url and (said := re.search(r"listens on (http://\S+)\s", self.log())):
            self._url = said[1]
        assert self._url or self.process.poll() is None, self.log()
        return self._url

    def get(self, path):
        try:
            response = build_opener(ProxyHandler({})).open(self.url + path, timeout=60)
        except HTTPError as refusal:
            response = refusal
        with response:
            return response.status, response.read().decode()

    def drain(self, hub):
        """Delivers webhooks until no event is waiting or running."""

        def idle():
            hub.deliver()
            left = re.findall(r'^flakewarden_jobs{state="(?:wai|run).+ (.+)', self._metrics(), re.M)
            return left == ["0.0", "0.0"] and not hub.pending

        hub.webhook_url = f"{self.url}/webhook"
        eventually(idle, saying=self.log)

    def _metrics(self):
        return self.get("/metrics")[1]

    def metric(self, sample):
        found = re.search(rf"^{re.escape(sample)} (\S+)$", self._metrics(), re.MULTILINE)
        return float(found[1]) if found else 0

    def log(self):
        return self._log.read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()


class Unwatched:
    """In place of a stage, for a story whose App runs elsewhere: nothing waits for it."""

    url = PUBLIC_URL

    def __init__(self, hub):
        self.hub = hub
        self.clock = Clock()

    def settle(self, order=None):
        pass

    def story(self, name, files=None, **options):
        return Story(self, name, files, **options)


class Watched(Unwatched):
    """The same, but after each of a story's verbs this server has caught up."""

    def __init__(self, hub, server):
        super().__init__(hub)
        self.server = server

    def settle(self, order=None):
        self.server.drain(self.hub)

    def story(self, name, files=None, **options):
        story = super().story(name, files, **options)
        story.client = lambda token: Client(self.server.url, {"FLAKEWARDEN_TOKEN": token})
        return story
