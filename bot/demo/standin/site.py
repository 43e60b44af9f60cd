"""What all repositories share: the App's registration, the clock, the lock and the webhooks."""

import itertools
import secrets
import threading
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from pathlib import Path

from flakewarden.bot.demo.standin.credentials import Credentials
from flakewarden.bot.demo.standin.records import Installation, Json
from flakewarden.bot.demo.standin.webhooks import Delivery, Try, is_heard


class Site:
    """The state of the whole stand-in that belongs to no one repository."""

    app_id = 4242
    client_id = "Iv23standin"
    slug = "flakewarden"
    bot = f"{slug}[bot]"
    web_url = "https://github.test"  # only ever printed, and the same in every run

    def __init__(
        self,
        folder: Path,
        permissions: Mapping[str, str],
        events: Collection[str],
        clock: Callable[[], datetime],
    ) -> None:
        self.folder = folder.resolve()
        self.permissions = {"metadata": "read", **permissions}
        self.events = list(events)
        self.clock = clock
        self.url = ""  # of the REST API, once it listens
        self.lock = threading.RLock()
        self.credentials = Credentials(self.app_id, self.client_id)
        self.webhook_secret = secrets.token_hex(20)
        self.client_secret = secrets.token_hex(20)
        self.owner = "app-owner"
        self.organisations: set[str] = set()  # besides those with an installation
        self.callback_urls: list[str] = []
        self.at_browser = "maintainer"  # who is signed in to the web pages, and agrees to all
        self.webhook_url: str | None = None
        self.installations: dict[str, Installation] = {}  # by owner
        self.pending: list[Delivery] = []
        self.tries: list[Try] = []  # oldest first
        self.rate_limit = 5000  # requests an hour, for each installation
        self.tree_limit = 100_000  # entries before a tree is truncated
        self.diff_limit = 1000  # changed files before a diff takes too long. GitHub goes by time
        self.diff_status = 422  # its answer then. 500 has been seen too
        self.fetches: list[int] = []  # the bytes sent for each fetch by git
        # Past 32 bits, like GitHub's own.
        self._ids = itertools.count(5_000_000_001)

    @property
    def oidc_issuer(self) -> str:
        return f"{self.url}/_services/token"

    def new_id(self) -> int:
        return next(self._ids)

    def emit(self, event: str, payload: Json) -> None:
        if is_heard(event, self.permissions, self.events):
            self.pending.append(Delivery(event, payload))
