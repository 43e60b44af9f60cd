"""The App's own calls, and the way in to each installation."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import jwt
from cachetools import LRUCache
from gidgethub.apps import get_jwt
from yarl import URL

from flakewarden.bot.github import replies
from flakewarden.bot.github.api import Api, Connection
from flakewarden.bot.github.cache import Cache
from flakewarden.bot.github.credentials import Credential
from flakewarden.bot.github.pacing import PacedApi
from flakewarden.bot.github.remote import AppIdentity, GitHubRemote
from flakewarden.bot.github.source import REPO, named
from flakewarden.bot.github.transport import Transport
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.github import Refused, Remote, Repository

_JWT_SECONDS = 7 * 60  # of nine
_TOKEN_SECONDS = 55 * 60  # of sixty
_INSTALLATIONS = 10_000
_ETAG_BYTES = 32 * 2**20
_OBJECT_BYTES = 128 * 2**20


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One try at delivering a webhook."""

    id: int
    guid: str  # the same for every try
    event: str
    at: datetime
    status: int  # the receiver's answer, if there was one
    again: bool


class GitHubApp:
    """The App's client, which implements `handlers.ports.github.GitHub`.

    Its calls block, and any thread may make them.
    """

    def __init__(
        self,
        *,
        app_id: int | str,
        private_key: str,
        api_url: str,
        timeout: float = 20,
        clock: Callable[[], float] = time.time,
        wait: Callable[[float], None] = time.sleep,
    ) -> None:
        base = _base(api_url)
        signed = Credential(
            lambda: get_jwt(app_id=str(app_id), private_key=private_key), _JWT_SECONDS, clock
        )
        try:
            signed.get()
        except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
            raise BadInput("the App's private key is not an RSA private key in PEM form") from None
        self._connection = Connection(base, Transport(timeout), Cache(_ETAG_BYTES), clock, wait)
        self._api = Api(self._connection, signed)
        self._paced = PacedApi(self._connection, signed)  # a token never waits behind these
        self._objects = Cache(_OBJECT_BYTES)
        self._lock = threading.Lock()
        self._installations: LRUCache[int, Api] = LRUCache(_INSTALLATIONS)
        self._known_as: AppIdentity | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.transport.close()

    def installed(self, installation: int) -> Sequence[Repository]:
        api = self._as(installation)
        try:
            listed = api.pages("/installation/repositories", {}, "repositories")
            return [replies.repository(item, installation) for item in listed]
        except Refused as error:
            # Any other 403, such as an IP allow list's, does not mean that the App was removed.
            if error.status == 404 or error.is_suspension:
                return []
            raise

    def find(self, name: str) -> Repository | None:
        where = named(name)
        try:
            installation = self._api.get(REPO + "/installation", where)
            if installation.get("suspended_at"):
                return None
            found = self._as(installation["id"]).get(REPO, where)
        except Refused as error:
            if error.status != 404:
                raise
            return None
        return replies.repository(found, installation["id"])

    def remote(self, repository: Repository) -> Remote:
        api = self._as(repository.installation)
        return GitHubRemote(api, repository, self._objects, self._identity)

    def deliveries(self, since: datetime) -> Iterator[Delivery]:
        """The webhook deliveries since then, newest first.

        They are not filtered by outcome, as GitHub may not count a time-out as a failure.
        """
        for item in self._paced.pages("/app/hook/deliveries", {}):
            if (at := datetime.fromisoformat(item["delivered_at"])) < since:
                return
            yield Delivery(
                id=item["id"],
                guid=item["guid"],
                event=item["event"],
                at=at,
                status=item["status_code"],
                again=item["redelivery"],
            )

    def redeliver(self, delivery: int) -> None:
        self._paced.write("POST", "/app/hook/deliveries/{id}/attempts", {"id": delivery})

    def page(self) -> str:
        """The App's page on GitHub, from which it is installed."""
        return self._identity().url

    def _identity(self) -> AppIdentity:
        # The id that we were given may be the client id, which check runs do not carry.
        if self._known_as is None:
            app = self._api.get("/app", {})
            self._known_as = AppIdentity(app["id"], f"{app['slug']}[bot]", app["html_url"])
        return self._known_as

    def _as(self, installation: int) -> Api:
        def mint() -> str:
            path = "/app/installations/{id}/access_tokens"
            return str(self._api.write("POST", path, {"id": installation})["token"])

        with self._lock:
            if installation not in self._installations:
                token = Credential(mint, _TOKEN_SECONDS, self._connection.clock)
                self._installations[installation] = PacedApi(self._connection, token)
            return self._installations[installation]


def _base(api_url: str) -> URL:
    try:
        base = URL(api_url.strip())
    except ValueError:
        base = URL()
    if base.scheme not in ("http", "https") or not base.host:
        raise BadInput(f"GitHub's API address must be an http or https URL, not {api_url!r}")
    return base
