"""Verifies the token with which a GitHub Actions job proves which run it belongs to."""

import json
import math
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import jwt
from yarl import URL

from flakewarden.bot.github import deadline
from flakewarden.bot.github.transport import NoReply, ReplyTooLarge, Transport
from flakewarden.checks.errors import BadInput
from flakewarden.checks.intake.origins import Witness
from flakewarden.handlers.ports.github import Unavailable

_KEYS_KEPT_SECONDS = 3600
_REFRESH_SECONDS = 30  # anyone can send an unknown key id, so those must not each cost a fetch
_LEEWAY_SECONDS = 60
_TIMEOUT_SECONDS = 10
_MAX_DOCUMENT_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class ActionsToken:
    """What a verified OIDC token says of the CI job that holds it."""

    repository_id: int
    repository: str
    run_id: int
    run_attempt: int
    event_name: str
    ref: str
    sha: str
    workflow: str  # .github/workflows/NAME.yml
    head_ref: str = ""  # of a pull request, as is the next
    base_ref: str = ""
    visibility: str = ""  # public, private or internal

    @property
    def witness(self) -> Witness:
        seen = Witness(
            run=self.run_id,
            attempt=self.run_attempt,
            workflow=self.workflow,
            event=self.event_name,
            commit=self.sha,
        )
        return seen.at(self.ref, self.head_ref, self.base_ref)


class Verifier:
    """Verifies OIDC tokens against the issuer's keys, which it fetches and keeps.

    Any thread may call it. Only the issuer given here is ever contacted. `kept` is the key set that
    an earlier process gave to `keep`.
    """

    def __init__(
        self,
        *,
        issuer: str,
        audience: str,
        clock: Callable[[], float] = time.monotonic,
        kept: str | None = None,
        keep: Callable[[str], None] = lambda key_set: None,
    ) -> None:
        self._issuer = issuer.strip().rstrip("/")
        if not self._issuer.startswith(("https://", "http://")):
            raise BadInput(f"the OIDC issuer must be an http or https URL, not {issuer!r}")
        self._audience = audience
        self._clock = clock
        self._keep = keep
        self._lock = threading.Lock()
        self._refreshing: threading.Thread | None = None
        self._keys = _read_keys(json.loads(kept)) if kept else {}
        self._keys_url = ""
        self._fetched = self._tried = -math.inf
        self._outage = ""

    def refresh_soon(self) -> threading.Thread | None:
        """Fetches the keys on the thread that it returns, unless that was tried a moment ago."""
        with self._lock:
            busy = self._refreshing and self._refreshing.is_alive()
            if not busy and self._clock() - self._tried >= _REFRESH_SECONDS:
                self._refreshing = threading.Thread(target=self._refresh, name="keys", daemon=True)
                self._refreshing.start()
            return self._refreshing

    def verify(self, token: str) -> ActionsToken:
        try:
            key_id = jwt.get_unverified_header(token).get("kid")
            told = jwt.decode(token, options={"verify_signature": False})
        except (jwt.PyJWTError, ValueError):
            raise BadInput("the OIDC token is not a JWT") from None
        if told.get("iss") != self._issuer:
            raise BadInput(
                f"the OIDC token's issuer is {told.get('iss')!r:.200}, "
                f"but this App trusts {self._issuer!r}"
            )
        key = self._key(key_id)
        try:
            proven = jwt.decode(
                token,
                key.key,
                algorithms=["RS256"],
                audience=self._audience,
                leeway=_LEEWAY_SECONDS,
                options={"require": ["exp", "aud"]},
            )
        except jwt.InvalidAudienceError:
            raise BadInput(
                f"the OIDC token's audience is {told['aud']!r:.200}, "
                f"but this App's is {self._audience!r}"
            ) from None
        except jwt.ExpiredSignatureError:
            raise BadInput(
                "the OIDC token has expired; ask for it just before the upload"
            ) from None
        except jwt.PyJWTError as error:
            raise BadInput(f"the OIDC token is not valid: {error}") from None
        return _actions_token(proven)

    def _key(self, key_id: str | None) -> jwt.PyJWK:
        known = self._keys.get(key_id)
        if known and self._clock() - self._fetched < _KEYS_KEPT_SECONDS:
            return known
        if refreshing := self.refresh_soon():
            refreshing.join(deadline.time_left())
        # Through an outage the keys that we have go on working.
        if known := self._keys.get(key_id):
            return known
        if refreshing and refreshing.is_alive():
            raise deadline.missed()
        if self._outage:
            raise Unavailable(self._outage, retry_after=_REFRESH_SECONDS)
        raise BadInput(f"the OIDC token's key {key_id!r:.100} is not one of {self._issuer}'s")

    def _refresh(self) -> None:
        try:
            if not self._keys_url:
                discovered = self._fetch(f"{self._issuer}/.well-known/openid-configuration")
                self._keys_url = discovered["jwks_uri"]
            keys = _read_keys(key_set := self._fetch(self._keys_url))
        except (
            NoReply,
            ReplyTooLarge,
            ValueError,
            LookupError,
            TypeError,
            jwt.PyJWTError,
        ) as error:
            self._outage = f"cannot get the keys of the OIDC issuer {self._issuer}: {error}"
            self._keys_url, self._tried = "", self._clock()
        else:
            self._keys, self._outage = keys, ""
            self._fetched = self._tried = self._clock()
            self._keep(json.dumps(key_set))

    def _fetch(self, url: str) -> Any:
        if urlsplit(url).scheme not in ("https", urlsplit(self._issuer).scheme):
            raise ValueError(f"{url!r} is not an https address")
        with closing(Transport(_TIMEOUT_SECONDS)) as transport:
            headers = {"user-agent": "flakewarden"}
            reply = transport.send("GET", URL(url), headers, b"", _MAX_DOCUMENT_BYTES)
        if reply.status != 200:
            raise NoReply(f"{url} answered {reply.status}")
        return json.loads(reply.body)


def _read_keys(key_set: Any) -> dict[str | None, jwt.PyJWK]:
    return {key.key_id: key for key in jwt.PyJWKSet(key_set["keys"]).keys if key.key_type == "RSA"}


def _actions_token(proven: dict[str, Any]) -> ActionsToken:
    def text(name: str) -> str:
        if name not in proven:
            raise BadInput(f"the OIDC token has no {name!r} claim; is it from GitHub Actions?")
        return str(proven[name])

    def number(name: str) -> int:
        if not text(name).isdecimal():
            raise BadInput(f"the OIDC token's {name!r} claim is not a number")
        return int(text(name))

    return ActionsToken(
        repository_id=number("repository_id"),
        repository=text("repository"),
        run_id=number("run_id"),
        run_attempt=number("run_attempt"),
        event_name=text("event_name"),
        ref=text("ref"),
        sha=text("sha"),
        # OWNER/REPO/PATH@REF
        workflow=text("workflow_ref").split("/", 2)[-1].partition("@")[0],
        head_ref=str(proven.get("head_ref", "")),
        base_ref=str(proven.get("base_ref", "")),
        visibility=str(proven.get("repository_visibility", "")),
    )
