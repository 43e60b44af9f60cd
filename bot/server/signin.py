"""Who has signed in with GitHub, and what GitHub lets them read.

The person's token lives only in their own cookie, encrypted, so replicas share no session store.
"""

import hmac
import json
import secrets
from base64 import urlsafe_b64encode
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from aiohttp import web
from cachetools import TTLCache
from cryptography.fernet import Fernet, InvalidToken

from flakewarden.bot.github.visitors import Revoked, Visitors
from flakewarden.bot.server.http import HttpRefusal
from flakewarden.bot.server.service import SERVICE, Service

CALLBACK = "/signed-in"

_SESSION, _PENDING = "flakewarden-session", "flakewarden-sign-in"
# In seconds. GitHub's user tokens last as long as a session.
_LIFETIMES = {_SESSION: 8 * 3600, _PENDING: 600}
_ACCESS_KEPT_SECONDS = 60
REVOKED = "GitHub no longer accepts your sign-in, as its authorization was revoked. Sign in again"
BACK = web.RequestKey("back", str)  # where a sign-in that has failed was to lead


@dataclass(frozen=True)
class Visitor:
    """A person who has signed in."""

    login: str
    token: str = field(repr=False)


class SignIn:
    """GitHub's OAuth flow, and the encrypted cookies that carry it and the session."""

    def __init__(self, service: Service, client_secret: str) -> None:
        settings = service.settings
        self.github = Visitors(api_url=settings.github_api_url, web_url=settings.github_web_url)
        self._service = service
        self._client = {
            "client_id": settings.client_id,
            "redirect_uri": settings.public_url + CALLBACK,
        }
        self._client_secret = client_secret
        self._secure = settings.public_url.startswith("https:")
        # With this prefix a browser lets no sibling domain set the cookie.
        self._prefix = "__Host-" if self._secure else ""
        self._seen: TTLCache[tuple[str, str], int] = TTLCache(
            10_000, _ACCESS_KEPT_SECONDS, timer=self._now
        )

    def begin(self, response: web.StreamResponse, back: str) -> str:
        """Starts a sign-in, and returns the address on GitHub to send the browser to."""
        state, verifier = secrets.token_urlsafe(32), secrets.token_urlsafe(48)
        self._set(response, _PENDING, [state, verifier, back], state)
        challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).rstrip(b"=").decode()
        proof = {"state": state, "code_challenge": challenge, "code_challenge_method": "S256"}
        web_url = self._service.settings.github_web_url
        return f"{web_url}/login/oauth/authorize?{urlencode(self._client | proof)}"

    async def finish(self, request: web.Request, response: web.StreamResponse) -> str:
        """Completes a sign-in, and returns the path that the person came from."""
        given = request.query.get("state", "")
        state, verifier, back = self._get(request, _PENDING, given) or (None, "", "")
        if given != state:
            raise HttpRefusal(400, "this sign-in did not start in this browser, or took too long")
        request[BACK] = back
        if not (code := request.query.get("code")):
            raise HttpRefusal(403, "the sign-in was cancelled on GitHub")
        proof = {"client_secret": self._client_secret, "code": code, "code_verifier": verifier}
        visitor = await self._service.reading.call(self.github.sign_in, self._client | proof)
        self._set(response, _SESSION, visitor)
        self._set(response, _PENDING, None, state)
        return str(back)

    def end(self, response: web.StreamResponse) -> None:
        self._set(response, _SESSION, None)

    def visitor(self, request: web.Request) -> Visitor | None:
        kept = self._get(request, _SESSION)
        return Visitor(*kept) if kept else None

    async def repository_id(self, visitor: Visitor, name: str) -> int | None:
        """A repository's id, if the visitor may read it.

        Only a yes is remembered, so that new access counts at once.
        """
        key = visitor.token, name.lower()
        if (found := self._seen.get(key)) is None:
            reading = self._service.reading
            try:
                found = await reading.call(self.github.repository_id, visitor.token, name)
            except Revoked:
                raise HttpRefusal(401, REVOKED) from None
            if found is not None:
                self._seen[key] = found
        return found

    def _now(self) -> int:
        return int(self._service.router.clock().timestamp())

    def _named(self, cookie: str, state: str) -> str:
        """Each sign-in under way has a cookie of its own, since each tab may begin one."""
        return f"{self._prefix}{cookie}-{state[:8]}" if state else self._prefix + cookie

    def _seal(self, cookie: str) -> Fernet:
        """The cipher for a cookie. Each has its own key, so that one cannot pass for the other."""
        key = hmac.digest(self._client_secret.encode(), cookie.encode(), "sha256")
        return Fernet(urlsafe_b64encode(key))

    def _set(
        self, response: web.StreamResponse, cookie: str, value: object, state: str = ""
    ) -> None:
        sealed = self._seal(cookie).encrypt_at_time(json.dumps(value).encode(), self._now())
        response.set_cookie(
            self._named(cookie, state),
            sealed.decode() if value else "",
            max_age=_LIFETIMES[cookie] if value else 0,
            httponly=True,
            samesite="Lax",
            secure=self._secure,
        )

    def _get(self, request: web.Request, cookie: str, state: str = "") -> Any:
        sealed = request.cookies.get(self._named(cookie, state), "")
        try:
            opened = self._seal(cookie).decrypt_at_time(sealed, _LIFETIMES[cookie], self._now())
        except (InvalidToken, ValueError):
            return None
        return json.loads(opened)


SIGN_IN = web.AppKey("sign_in", SignIn)


async def offer_sign_in(app: web.Application) -> AsyncIterator[None]:
    """Sets up signing in for as long as the server runs, if the App has a client secret."""
    settings = app[SERVICE].settings
    if settings.client_id and settings.client_secret:
        app[SIGN_IN] = SignIn(app[SERVICE], settings.client_secret.get_secret_value())
    yield
    if SIGN_IN in app:
        app[SIGN_IN].github.close()


def visitor_of(request: web.Request) -> Visitor | None:
    return request.app[SIGN_IN].visitor(request) if SIGN_IN in request.app else None
