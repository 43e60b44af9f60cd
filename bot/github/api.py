"""GitHub's REST API for one caller: the App itself, or one installation.

gidgethub's sans-I/O layer builds the requests and reads the replies. Its ready-made client is not
used, because that follows any link with the token and shares the objects in its cache.
"""

import base64
import json
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from gidgethub import sansio
from yarl import URL

from flakewarden.bot import addresses
from flakewarden.bot.github.cache import Cache
from flakewarden.bot.github.credentials import Credential
from flakewarden.bot.github.deadline import allow, holding
from flakewarden.bot.github.limit import RateLimit
from flakewarden.bot.github.transport import NoReply, Reply, ReplyTooLarge, Transport
from flakewarden.handlers.ports.github import Refused, Unavailable

_VERSION = "2022-11-28"
_PAGE = 100
_READ_PAUSES = (0.5, 2.0)  # between the three tries of a read
_MAX_REDIRECTS = 5
_MAX_REPLY_BYTES = 150 * 2**20  # the largest blob, in base64
_SUCCESS = (200, 201, 202, 204)
_REDIRECTS = (301, 302, 307, 308)


@dataclass(frozen=True)
class Connection:
    """What all callers share: the API's address, the transport, the ETag cache and the clock."""

    base: URL
    transport: Transport
    etags: Cache
    clock: Callable[[], float]
    wait: Callable[[float], None]

    @property
    def git_host(self) -> URL:
        """It gets tokens, so it follows from the API's address and from nothing in a reply."""
        return URL(addresses.of_github(str(self.base).rstrip("/"))[1])


@dataclass(frozen=True)
class _Request:
    method: str
    url: URL
    body: bytes = b""
    etag: str | None = None
    download: int | None = None  # the most bytes of a file, which may be on another host
    marks: tuple[bytes, ...] = ()
    pack: int | None = None  # the most bytes of the reply, if the request is for git's host
    again: bool = True  # whether a read that fails is tried again

    def __str__(self) -> str:
        return f"{self.method} {self.url.raw_path}"


class Api:
    """Makes REST calls under one credential, with retries, redirects, ETags and the rate limit.

    Paths are URI templates. Users' text goes in the variables, never in the template.
    """

    def __init__(self, connection: Connection, credential: Credential) -> None:
        self._connection = connection
        self._credential = credential
        self._limit = RateLimit(connection.clock)
        self._git_limit = RateLimit(connection.clock)
        self._writing = threading.Lock()  # GitHub asks for one write at a time

    def get(
        self, path: str, variables: Mapping[str, Any], *, etag: bool = True, again: bool = True
    ) -> Any:
        """Without `again`, an outage is raised at once, for a caller that has another way."""
        return self._get(self._url(path, variables), etag=etag, again=again)[0]

    def pages(
        self, path: str, variables: Mapping[str, Any], key: str = "", *, again: bool = True
    ) -> Iterator[Any]:
        """The items of every page. `key` names the list where a page is an object."""
        first = self._url(path, variables)
        query = "&".join(filter(None, [first.raw_query_string, f"per_page={_PAGE}"]))
        url: URL | None = URL(f"{first.with_query(None)}?{query}", encoded=True)
        seen = set()
        while url is not None:
            if url in seen:
                raise Unavailable(f"GET {first.raw_path}: the pages lead in a circle")
            seen.add(url)
            page, following = self._get(url, etag=True, again=again)
            yield from page[key] if key else page
            url = following

    def write(self, method: str, path: str, variables: Mapping[str, Any], data: Any = None) -> Any:
        body = b"" if data is None else json.dumps(data).encode()
        request = _Request(method, self._url(path, variables), body)
        with holding(self._writing):
            return _decode(request, self._call(request))[0]

    def download(
        self, path: str, variables: Mapping[str, Any], max_bytes: int, marks: tuple[bytes, ...] = ()
    ) -> bytes:
        """A file, or its lines that hold one of `marks`. Raises ReplyTooLarge past `max_bytes`."""
        url = self._url(path, variables)
        return self._call(_Request("GET", url, download=max_bytes, marks=marks)).body

    def fetch(self, path: str, variables: Mapping[str, Any], body: bytes, max_bytes: int) -> bytes:
        """What git's host answers to a fetch. Raises ReplyTooLarge past `max_bytes`."""
        url = self._url(path, variables, self._connection.git_host)
        return self._call(_Request("POST", url, body, pack=max_bytes)).body

    def _url(self, path: str, variables: Mapping[str, Any], base: URL | None = None) -> URL:
        for value in variables.values():
            # Escaping leaves these as they are, and they would name another resource.
            if {"", ".", ".."}.intersection(value if isinstance(value, list) else [value]):
                raise Refused(f"{path}: GitHub has nothing called {value!r}", 404)
        filled = sansio.format_url(path, variables, base_url=str(base or self._connection.base))
        return URL(filled, encoded=True)

    def _get(self, url: URL, *, etag: bool, again: bool) -> tuple[Any, URL | None]:
        # The cache holds bytes, so each caller gets objects of its own.
        kept: Reply | None = self._connection.etags.get((self, url)) if etag else None
        request = _Request("GET", url, etag=kept.headers["etag"] if kept else None, again=again)
        reply = self._call(request)
        if kept and reply.status == 304:
            reply = kept
        data, following = _decode(request, reply)
        if data is None:
            raise Unavailable(f"{request}: the reply is empty")
        # A full last page can gain a next one and keep its ETag.
        full = isinstance(data, list) and len(data) >= _PAGE and not following
        if etag and "etag" in reply.headers and not full:
            self._connection.etags.put((self, url), reply, len(reply.body) + 2000)
        return data, url.join(URL(following, encoded=True)) if following else None

    def _call(self, request: _Request) -> Reply:
        # A write that got no clear answer may have happened, so only its caller can repeat it.
        is_read = request.method == "GET" or request.pack
        pauses = list(_READ_PAUSES) if is_read and request.again else []
        while True:
            try:
                reply = self._authorised(request)
            except NoReply as error:
                failure = Unavailable(f"{request}: {error}")
            else:
                if reply.status in _SUCCESS or (reply.status == 304 and request.etag):
                    return reply
                if 300 <= reply.status < 500 and reply.status != 408:
                    raise Refused(f"{request}: {_cause(reply)}", reply.status)
                failure = Unavailable(f"{request}: {_cause(reply)}")
            if not pauses:
                raise failure
            self._connection.wait(allow(pauses.pop(0)))

    def _authorised(self, request: _Request) -> Reply:
        """Sends the request with the token, and again with a new one after a 401.

        A request answered 401 was not carried out, so even a write can go again.
        """
        (self._git_limit if request.pack else self._limit).check(str(request))
        token = self._credential.get()
        reply = self._follow(request, token)
        if reply.status == 401:
            self._credential.reject(token)
            token = self._credential.get()
            reply = self._follow(request, token)
        if reply.status == 401:
            self._connection.wait(allow(2))  # a new token takes a moment to reach all of GitHub
            reply = self._follow(request, token)
        return reply

    def _follow(self, request: _Request, token: str) -> Reply:
        """Follows redirects with the same method and body, where aiohttp would turn to GET."""
        url = request.url
        for _ in range(_MAX_REDIRECTS + 1):
            reply = self._send(request, url, token)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return reply
            url = url.join(URL(reply.headers["location"], encoded=True))
        raise Refused(f"{request}: more than {_MAX_REDIRECTS} redirects", reply.status)

    def _send(self, request: _Request, url: URL, token: str) -> Reply:
        transport = self._connection.transport
        base = self._connection.git_host if request.pack else self._connection.base
        if (url.scheme, url.host, url.port) != (base.scheme, base.host, base.port):
            if request.download is None or url.scheme not in ("https", base.scheme):
                raise Refused(
                    f"{request}: will not follow a link to {url.scheme}://{url.host}", 302
                )
            reply = transport.send("GET", url, {}, b"", request.download, request.marks)
            if reply.status not in (200, 404, *_REDIRECTS):
                # The signed address may have run out. Another try gets a new one.
                raise NoReply(f"{url.host} answered {reply.status}")
            return reply
        if request.pack:
            reply = transport.send("POST", url, _git_headers(token), request.body, request.pack)
            self._git_limit.note(str(request), reply)
            return reply

        headers = sansio.create_headers(
            "flakewarden", accept="application/vnd.github+json", jwt=token
        )
        headers["x-github-api-version"] = _VERSION
        if request.body:
            headers["content-type"] = "application/json"
        if request.etag:
            headers["if-none-match"] = request.etag
        max_bytes = _MAX_REPLY_BYTES if request.download is None else request.download
        try:
            reply = transport.send(
                request.method, url, headers, request.body, max_bytes, request.marks
            )
        except ReplyTooLarge:
            if request.download is not None:
                raise
            raise Refused(f"{request}: the reply is over {max_bytes} bytes", 413) from None
        self._limit.note(str(request), reply)
        return reply


def _git_headers(token: str) -> dict[str, str]:
    return {
        "authorization": f"Basic {base64.b64encode(f'x-access-token:{token}'.encode()).decode()}",
        "accept": "application/x-git-upload-pack-result",
        "content-type": "application/x-git-upload-pack-request",
        "git-protocol": "version=2",
        "user-agent": "git/flakewarden",  # as libraries do, since a host may serve only git
    }


def _decode(request: _Request, reply: Reply) -> tuple[Any, str | None]:
    try:
        data, _, following = sansio.decipher_response(reply.status, reply.headers, reply.body)
    except (ValueError, LookupError):
        data, following = "", None
    if isinstance(data, str):
        raise Unavailable(f"{request}: the reply is not JSON; is the API's address right?")
    return data, following


def _cause(reply: Reply) -> str:
    try:
        told = json.loads(reply.body)
        details = [told["message"], *([json.dumps(told["errors"])] if told.get("errors") else [])]
    except (ValueError, LookupError, TypeError):
        details = []
    if reply.status == 403 and (needed := reply.headers.get("x-accepted-github-permissions")):
        details.append(f"(the App needs {needed})")
    return " ".join(" ".join(map(str, [reply.status, *details])).split())[:500]
