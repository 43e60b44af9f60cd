"""Calls to the App from a CI job or a terminal. On urllib, which loads in a few milliseconds."""

import gzip
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from http.client import HTTPException, InvalidURL
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener, getproxies

from flakewarden.checks.errors import BadInput
from flakewarden.checks.runs.upload import Owned, Receipt, Triaged, Upload

_TIMEOUT = 30
_ASKED_AGAIN = 5
_OIDC_URL, _OIDC_BEARER = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"


class AppError(BadInput):
    """The App refused, or gave no answer, in which case `status` is None."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """Whether it would say the same later. A proxy may give 404 for an App that is down."""
        return 400 <= (self.status or 0) < 500 and self.status not in (404, 408, 429)


class NotConfigured(BadInput):
    """There is no App to call, or nothing to call it with."""


def encode(value: object) -> bytes:
    """Gzipped JSON, the same bytes for the same value. A dataclass is written as its fields."""
    return gzip.compress(json.dumps(value, default=vars).encode(), compresslevel=3, mtime=0)


@dataclass(frozen=True)
class Client:
    """Calls the App's API."""

    url: str
    environ: Mapping[str, str] = field(repr=False)

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], *, anonymous: bool = False) -> "Client":
        """A client for the App that the environment names.

        `anonymous` allows a client with no credentials, which can read a public repository.
        """
        url = environ.get("FLAKEWARDEN_URL", "").strip().rstrip("/")
        if not url:
            on_a_pull = environ.get("GITHUB_EVENT_NAME") == "pull_request"
            usual = " (for a fork it never is, and the App reads the run's artifact instead)"
            raise NotConfigured(f"FLAKEWARDEN_URL is not set{usual if on_a_pull else ''}")
        has_oidc = environ.get(_OIDC_URL) and environ.get(_OIDC_BEARER)
        if not environ.get("FLAKEWARDEN_TOKEN", "").strip() and not (has_oidc or anonymous):
            raise NotConfigured(
                "there is no FLAKEWARDEN_TOKEN, and no Actions OIDC token"
                " (that needs `id-token: write`, which a fork never has)"
            )
        return cls(url, environ)

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        """Makes one request, and gives its answer.

        `path` starts with /api/. Sent once: only the caller knows whether it may be repeated.
        """
        data = None if body is None else encode(body)
        return _exchange("the App", method, self.url + path, self._token(), data)

    def upload(self, repository: str, upload: Upload) -> Receipt:
        return self._until_answered(f"/api/v1/repos/{quote(repository)}/runs", upload)

    def leases(self, repository: str, so_far: Upload) -> Receipt:
        """Asks which of these failures are under leases. Nothing is stored."""
        return self._until_answered(f"/api/v1/repos/{quote(repository)}/runs/leases", so_far)

    def _until_answered(self, path: str, upload: Upload) -> Receipt:
        """Sends an upload, and again while its leases go unanswered.

        The App keeps what it has read from a slow GitHub, so each answer gets further.
        """
        first = receipt = self._send(path, upload)
        for _ in range(_ASKED_AGAIN):
            if receipt.unfinished:
                receipt = self._send(path, upload)
        return replace(receipt, new=first.new)

    def _send(self, path: str, upload: Upload) -> Receipt:
        try:
            answer = self.call("POST", path, upload)
        except AppError as error:
            # The App stores a run once, so another try is safe; behind a proxy it may be enough.
            if error.status not in (502, 503, 504) and not isinstance(
                error.__cause__, ConnectionError
            ):
                raise
            answer = self.call("POST", path, upload)
        try:
            owned = tuple(
                Owned(test=row["test"], owner=row["owner"], expires_on=row["expires_on"])
                for row in answer.get("owned", ())
            )
            notes = tuple(map(str, answer.get("notes", ())))
            signs: dict[str, Any] = {
                name: bool(answer.get(name)) for name in ("unfinished", "whole")
            }
            # A later App may say more of each.
            keys = {one.name for one in fields(Triaged)}
            known = (
                {key: row[key] for key in keys & set(row)} for row in answer.get("triaged", ())
            )
            found = Receipt(run=answer["run"], new=answer["new"], owned=owned, notes=notes)
            return replace(found, triaged=tuple(Triaged(**row) for row in known), **signs)
        except (KeyError, TypeError) as error:
            raise AppError(f"the answer from {self.url} is not a receipt") from error

    def _token(self) -> str:
        if token := self.environ.get("FLAKEWARDEN_TOKEN", "").strip():
            return token
        if not (url := self.environ.get(_OIDC_URL)):
            return ""
        url += f"{'&' if '?' in url else '?'}audience={quote(self.url, safe='')}"
        answer = _exchange("the Actions token service", "GET", url, self.environ[_OIDC_BEARER])
        return str(answer.get("value", ""))


class _NoRedirects(HTTPRedirectHandler):
    """Refuses redirects.

    urllib would hand the token to the new address, and turn a POST into a GET.
    """

    def redirect_request(self, *arguments: Any, **options: Any) -> None:
        return None


def _exchange(
    who: str, method: str, url: str, token: str, data: bytes | None = None
) -> dict[str, Any]:
    if not url.lower().startswith(("https://", "http://")):
        raise AppError(f"the address of {who} must start with https:// or http://")
    if not (token.isascii() and token.isprintable()):
        raise AppError(f"the token for {who} holds a line break or another stray character")
    headers = {"Accept": "application/json", "User-Agent": "flakewarden"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    if data is not None:
        headers |= {"Content-Type": "application/json", "Content-Encoding": "gzip"}
    try:
        try:
            request = Request(url, data, headers, method=method)
            response = build_opener(_NoRedirects).open(request, timeout=_TIMEOUT)
        except HTTPError as refusal:
            response = refusal
        with response:
            answer = _object(response.read())
    except (InvalidURL, ValueError) as error:
        # urllib would quote a proxy's address, with its password.
        cause = "its address or the proxy's is malformed" if getproxies() else error
        raise AppError(f"cannot reach {who}: {cause}") from None
    except (OSError, HTTPException) as error:
        raise AppError(f"cannot reach {who}: {getattr(error, 'reason', error)}") from error
    if response.status >= 300:
        cause = (answer or {}).get("error") or response.reason
        raise AppError(f"{who} answered {response.status}: {cause}", response.status)
    if answer is None:
        raise AppError(f"{who} answered {response.status}, but not with JSON", response.status)
    return answer


def _object(data: bytes) -> dict[str, Any] | None:
    try:
        value = json.loads(data or b"{}")
    except ValueError:
        return None
    return value if isinstance(value, dict) else None
