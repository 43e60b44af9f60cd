"""Ways to visit the App's pages: a plain client with cookies, and headless Chromium."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest
from pydantic import SecretStr

from flakewarden.bot.demo.stage import _serving
from flakewarden.bot.server.app import build


class _Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.parts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.tags and self.tags[-1][0] != "style":
            self.parts.append(data)


@dataclass
class Answer:
    status: int
    url: str
    headers: object
    body: str

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return " ".join("".join(_Reader(self.body).parts).split())

    @property
    def tags(self):
        return _Reader(self.body).tags

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]


class Visitor:
    def __init__(self, url, token=None):
        self.url = url
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        handler = HTTPCookieProcessor()
        self.cookies = handler.cookiejar
        self._opener = build_opener(ProxyHandler({}), handler)

    def get(self, path, **query):
        return self.send(f"{path}?{urlencode(query)}" if query else path, None)

    def post(self, path, **form):
        return self.send(path, urlencode(form).encode())

    def send(self, path, body):
        url = path if path.startswith("http://127.0.0.1:") else self.url + path
        try:
            reply = self._opener.open(Request(url, body, self.headers))
        except HTTPError as refusal:
            reply = refusal
        with reply:
            return Answer(reply.status, reply.url, reply.headers, reply.read().decode())


@contextmanager
def with_sign_in(stage, **settings):
    """The address of a second front to the same App, which has a client secret."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, hub = f"http://127.0.0.1:{listener.getsockname()[1]}", stage.hub
        hub.callback_urls = [f"{url}/signed-in"]
        client = {"client_id": hub.client_id, "client_secret": SecretStr(hub.client_secret)}
        changed = stage.service.settings.model_copy(update={"public_url": url} | client | settings)
        with _serving(build(replace(stage.service, settings=changed)), listener):
            yield url


class Browser:
    """Has the methods of Playwright's page, and those that browser.cjs adds."""

    def __init__(self, process):
        self._process = process

    def __getattr__(self, method):
        return partial(self._call, method)

    def _call(self, *call):
        print(json.dumps(call), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]


@contextmanager
def open_browser(node_modules):
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH, as from `apt install chromium`")
    script = Path(__file__).with_name("browser.cjs")
    command = ["node", script, node_modules / "playwright-core", program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        yield Browser(it)
