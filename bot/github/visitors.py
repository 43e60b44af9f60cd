"""Asks GitHub as a person who has signed in, so that GitHub decides what they may see."""

import time
from collections.abc import Mapping

from yarl import URL

from flakewarden.bot.github.api import Api, Connection
from flakewarden.bot.github.cache import Cache
from flakewarden.bot.github.credentials import Credential
from flakewarden.bot.github.exchanges import TIMEOUT, user_token
from flakewarden.bot.github.source import REPO, named
from flakewarden.bot.github.transport import Transport
from flakewarden.handlers.ports.github import Refused

_ETAG_BYTES = 2**20


class Revoked(Exception):
    """GitHub no longer accepts the person's token."""


class Visitors:
    """The client for people who sign in. Its calls block, and any thread may make them."""

    def __init__(self, *, api_url: str, web_url: str) -> None:
        self._web_url = web_url
        # Someone is waiting for the page, so a read is tried again without a pause.
        self._connection = Connection(
            URL(api_url), Transport(TIMEOUT), Cache(_ETAG_BYTES), time.time, lambda seconds: None
        )

    def close(self) -> None:
        self._connection.transport.close()

    def sign_in(self, form: Mapping[str, str]) -> tuple[str, str]:
        """Trades a sign-in's code for the person's login and token."""
        token = user_token(self._connection.transport, self._web_url, form)
        return self._as(token).get("/user", {}, etag=False)["login"], token

    def repository_id(self, token: str, name: str) -> int | None:
        """A repository's id. None if the person cannot read it."""
        try:
            return int(self._as(token).get(REPO, named(name), etag=False)["id"])
        except Refused as error:
            _raise_if_revoked(error)
            return None

    def repository_ids(self, token: str) -> set[int]:
        """The ids of the App's repositories that the person can read."""
        api, path = self._as(token), "/user/installations/{id}/repositories"
        try:
            return {
                repository["id"]
                for one in api.pages("/user/installations", {}, "installations")
                if not one["suspended_at"]
                for repository in api.pages(path, {"id": one["id"]}, "repositories")
            }
        except Refused as error:
            _raise_if_revoked(error)
            raise

    def _as(self, token: str) -> Api:
        return Api(self._connection, Credential(lambda: token, 0, time.time))


def _raise_if_revoked(error: Refused) -> None:
    if error.status == 401:
        raise Revoked from None
