"""The HTTP server on its own thread, with the log of requests and the faults."""

import asyncio
import json
import re
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl

from aiohttp import web

from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest import fetches
from flakewarden.bot.demo.standin.rest.admission import Admission
from flakewarden.bot.demo.standin.rest.routing import Call, Reply
from flakewarden.bot.demo.standin.site import Site

_WEB = ("/login/", "/settings/", "/organizations/")


@dataclass(frozen=True)
class Exchange:
    """One request to the REST API, and its answer."""

    method: str
    path: str  # as sent, without the query
    query: dict[str, str]
    body: Any = field(repr=False)
    status: int | None  # None: the connection was dropped
    response: Any = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    faulted: bool = False


@dataclass
class Fault:
    """A failure to inject into the next matching requests. `StandIn.fail` makes one."""

    status: int | None
    method: str | None
    path: str
    times: int
    headers: dict[str, str]
    message: str
    after: bool

    def strikes(self, call: Call) -> bool:
        wanted = self.times > 0 and self.method in (None, call.method)
        return wanted and re.search(self.path, call.path) is not None


@dataclass(eq=False)
class Stall:
    """A hold on requests: those that match the pattern `path` are accepted, and never answered."""

    path: str
    held: int = 0  # how many so far
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Server:
    def __init__(self, site: Site, names: Mapping[str, Repo]) -> None:
        self.log: list[Exchange] = []
        self.hooks: list[Callable[[Exchange], None]] = []
        self.faults: list[Fault] = []
        self.stalls: list[Stall] = []
        self._site = site
        self._names = names
        self._admission = Admission()
        self._errors: list[Exception] = []

    def start(self) -> str:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()

    def end(self, stall: Stall) -> None:
        """Ends a stall, and drops the connections that it has held."""
        self.stalls.remove(stall)
        self._loop.call_soon_threadsafe(stall.ended.set)

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._errors:
            raise self._errors[0]

    async def _listen(self) -> str:
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        content = await request.content.read()
        if stall := next((it for it in [*self.stalls] if re.search(it.path, request.path)), None):
            stall.held += 1
            await stall.ended.wait()
            return _dropped(request)
        body: Any
        try:
            if request.path.startswith(_WEB):
                body = dict(parse_qsl(content.decode()))
            else:
                body = json.loads(content) if content else None
        except ValueError:
            body = content
        try:
            with self._site.lock:
                reply = self._exchange(request, body)
        except Exception as error:  # a fault of ours must not pass for an outage that is retried
            self._errors.append(error)
            raise
        if reply is None:
            return _dropped(request)
        if reply.body is None or isinstance(reply.body, bytes):
            return web.Response(status=reply.status, body=reply.body, headers=reply.headers)
        return web.json_response(reply.body, status=reply.status, headers=reply.headers)

    def _exchange(self, request: web.BaseRequest, body: Any) -> Reply | None:
        method, path, query = request.method, request.rel_url.raw_path, dict(request.query)
        path = path.removeprefix("/api/v3")  # where Enterprise Server has it
        call = Call(self._site, self._names, method, path, query, request.headers, body or {})
        fault = next((fault for fault in self.faults if fault.strikes(call)), None)
        reply: Reply | None = None
        if fetch := fetches.PATH.fullmatch(request.rel_url.raw_path):
            reply = None if fault else fetches.answer(call, fetch, body)
            self._site.fetches.append(len(reply.body) if reply else 0)
        elif not isinstance(call.body, dict):
            reply = Reply(400, {"message": "Problems parsing JSON"})
        elif fault is None or fault.after:
            reply = self._admission.answer(call)
        if fault:
            fault.times -= 1
            answer = {"message": fault.message}
            reply = Reply(fault.status, answer, fault.headers) if fault.status else None
        # On GitHub, git, OIDC, artifact storage and the web pages are no part of the REST API.
        if not fetch and not path.startswith(("/_services/", *_WEB)):
            status, response = (reply.status, reply.body) if reply else (None, None)
            headers, faulted = request.headers, fault is not None
            self._record(Exchange(method, path, query, body, status, response, headers, faulted))
        return reply

    def _record(self, exchange: Exchange) -> None:
        self.log.append(exchange)
        for hook in self.hooks:
            try:
                hook(exchange)
            except Exception as error:
                self._errors.append(error)


def _dropped(request: web.BaseRequest) -> web.Response:
    if request.transport:
        request.transport.abort()
    return web.Response()
