"""Ways to visit the App's pages: a plain client with cookies, and headless Chromium."""

import json
import shutil
import socket
from contextlib import contextmanager
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import sync_playwright
from pydantic import SecretStr

from flakewarden.bot.demo.stage import _serving
from flakewarden.bot.server.app import build

DESKTOP, PHONE = {"width": 1100, "height": 800}, {"width": 390, "height": 800}
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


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


@contextmanager
def open_browser():
    """A page of headless Chromium, whose `complaints` has all that its console and dialogs said."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("needs Chromium on PATH, as from `apt install chromium`")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        page = browser.new_context(viewport=DESKTOP).new_page()
        page.complaints = []
        page.on("console", lambda message: page.complaints.append(message.text))
        page.on("dialog", lambda dialog: page.complaints.append(dialog.message) or dialog.dismiss())
        yield page
        browser.close()


def follow(page, selector):
    with page.expect_event("load"):
        page.click(selector)
