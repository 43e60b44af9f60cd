"""The receiver: verify, store, and only then answer."""

import hmac
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from aiohttp import web
from pydantic_core import from_json

from flakewarden.bot.server.http import HttpRefusal, received
from flakewarden.bot.server.payloads import doubts_in, is_heard, private_in, read_event
from flakewarden.bot.server.service import SERVICE, Service, stored_in_time
from flakewarden.checks.bodies.body import Body, Chunks
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.events import Event

MAX_BYTES = 32 * 2**20  # GitHub sends up to 25 MB
_READ_AT_ONCE = 2**16  # bytes, which take the event loop less time than a thread's turn would
_FORM = "application/x-www-form-urlencoded"
_JSON = {"Content-Type": "application/json; charset=utf-8"}
_QUEUED, _IGNORED = (202, b'{"queued": true}'), (200, b'{"queued": false}')

routes = web.RouteTableDef()


class _News(NamedTuple):
    event: Event | None = None
    doubts: tuple[str, ...] = ()
    private: int | None = None  # the repository, if the payload calls it private


@routes.post("/webhook")
async def receive(request: web.Request) -> web.Response:
    service, headers = request.app[SERVICE], request.headers
    if not headers.get("X-Hub-Signature-256", "").startswith("sha256="):
        raise HttpRefusal(401, "X-Hub-Signature-256 is missing: give the App a webhook secret")
    if (request.content_length or MAX_BYTES) <= _READ_AT_ONCE:
        body = await request.content.read()
        news = _read(request, lambda: (body,), is_small=True)
    else:
        async with received(request, MAX_BYTES) as chunks:
            news = await service.for_webhooks.call(_read, request, chunks, is_small=False)
    if news.event or news.doubts or news.private:
        await stored_in_time(_store(service, news, f"delivery {headers['X-GitHub-Delivery']}"))
    status, answer = _QUEUED if news.event else _IGNORED
    return web.Response(status=status, body=answer, headers=_JSON)


async def _store(service: Service, news: _News, key: str) -> None:
    """Stores the news. Pages close here, since the queued event may have to wait for GitHub."""
    if news.private:
        await service.note_private(news.private)
    if news.doubts:
        await service.queueing.call(service.publicity.doubt, news.doubts)
    if news.event:
        await service.engine.intake.submit(news.event, key)


def _read(request: web.Request, chunks: Chunks, *, is_small: bool) -> _News:
    _verify(request, chunks)
    name = request.headers.get("X-GitHub-Event")
    if not name or not request.headers.get("X-GitHub-Delivery"):
        raise BadInput("X-GitHub-Event or X-GitHub-Delivery is missing")
    if not is_heard(name):
        return _News()
    if request.headers.get("Content-Type", "").startswith(_FORM):
        chunks = partial(_unquoted, b"".join(chunks()))
    if is_small:
        return _news(name, b"".join(chunks()))
    body = Body.checked(chunks)
    with body.room():
        return _news(name, body.read())


def _verify(request: web.Request, chunks: Chunks) -> None:
    secret = request.app[SERVICE].settings.webhook_secret
    assert secret
    digest = hmac.new(secret.get_secret_value().encode(), digestmod="sha256")
    for chunk in chunks():
        digest.update(chunk)
    given = request.headers["X-Hub-Signature-256"].encode(errors="replace")
    if not hmac.compare_digest(given, f"sha256={digest.hexdigest()}".encode()):
        raise HttpRefusal(401, "the signature does not match FLAKEWARDEN_WEBHOOK_SECRET")


def _unquoted(form: bytes) -> Iterator[bytes]:
    """Decodes a form's payload, in pieces, since urllib keeps an object for each escape."""
    for piece in re.finditer(rb"(?s).{1,65536}[^%]*", form.removeprefix(b"payload=")):
        yield unquote_to_bytes(piece[0].replace(b"+", b" "))


def _news(name: str, data: bytes) -> _News:
    try:
        payload = from_json(data, cache_strings="keys")
    except ValueError as error:
        raise BadInput(f"the payload is not JSON: {error}") from None
    try:
        return _News(read_event(name, payload), doubts_in(name, payload), private_in(payload))
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise BadInput(f"the payload is not that of a {name} event: {error!r:.300}") from None
