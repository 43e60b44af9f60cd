"""Routes for the operator's probes. No label or answer here names a repository or a test."""

import asyncio
import time
from functools import cache

import sqlalchemy as sa
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Counter, Gauge, Histogram, generate_latest

from flakewarden.bot.queue.stored import Census
from flakewarden.bot.server.disk import FULL, cause_of
from flakewarden.bot.server.http import HttpRefusal
from flakewarden.bot.server.service import SERVICE, Service

_ANSWER_WITHIN = 3  # seconds

_REQUESTS = Counter("flakewarden_requests", "HTTP requests.", ["route", "status"])
_SECONDS = Histogram("flakewarden_request_seconds", "Time to answer.", ["route"])
_UNFINISHED = Gauge("flakewarden_jobs", "Unfinished jobs, over all replicas.", ["state"])
_OLDEST = Gauge("flakewarden_oldest_job_seconds", "Age of the oldest unfinished job.")
_REFUSED = Gauge("flakewarden_refused", "Pieces of work that GitHub refuses, and that wait.")
_UP = Gauge("flakewarden_database_up", "Whether the ledger and the queue can store.")

routes = web.RouteTableDef()


@web.middleware
async def measured(request: web.Request, handler: Handler) -> web.StreamResponse:
    resource = request.match_info.route.resource
    route, status, began = resource.canonical if resource else "other", 500, time.monotonic()
    try:
        response = await handler(request)
        status = response.status
    except web.HTTPException as answer:
        status = answer.status
        raise
    finally:
        count, seconds = _series(route, status)
        count.inc()
        seconds.observe(time.monotonic() - began)
    return response


@cache  # to look up labels takes longer than to count
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _SECONDS.labels(route)


@routes.get("/healthz")
async def alive(request: web.Request) -> web.Response:
    return web.json_response({"ok": True})


@routes.get("/readyz")
async def ready(request: web.Request) -> web.Response:
    """Says whether the App can store. GitHub plays no part: uploads are stored without it."""
    if cause := (await _probe(request.app[SERVICE]))[1]:
        raise HttpRefusal(503, cause)
    return web.json_response({"ok": True})


@routes.get("/metrics")
async def metrics(request: web.Request) -> web.Response:
    census, cause = await _probe(request.app[SERVICE])
    _UP.set(not cause)
    if census:
        for state in ("waiting", "running", "failed"):
            _UNFINISHED.labels(state).set(getattr(census, state))
        _OLDEST.set(census.oldest_seconds)
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})


async def _probe(service: Service) -> tuple[Census | None, str]:
    """The queue's counts, and why nothing could be stored now."""
    census = None

    def probe() -> str:
        nonlocal census
        census = service.engine.queue.census()
        service.ledger.prove_writable()
        _REFUSED.set(service.ledger.setbacks.count_refused())
        return "" if service.disk.has_room() else FULL

    try:
        cause = await asyncio.wait_for(service.probing.call(probe), _ANSWER_WITHIN)
    except (TimeoutError, sa.exc.SQLAlchemyError) as error:
        cause = cause_of(error)
    return census, cause
