"""The JSON API."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import TypeVar

from aiohttp import web
from pydantic import TypeAdapter

from flakewarden.bot.github.deadline import Deadline
from flakewarden.bot.server.access import caller_of, readable
from flakewarden.bot.server.http import received
from flakewarden.bot.server.service import SERVICE, Service
from flakewarden.checks.bodies.body import MAX_PACKED_BYTES, Body, Chunks, gunzip
from flakewarden.checks.errors import BadInput
from flakewarden.checks.jobs.orders import Order
from flakewarden.checks.runs.upload import Receipt
from flakewarden.handlers.jobs import runner_api
from flakewarden.handlers.jobs.handler import Unverified
from flakewarden.handlers.on import upload
from flakewarden.handlers.ports.events import JobChanged, RunRecorded
from flakewarden.handlers.queries.status import status_of
from flakewarden.handlers.routing import where

REPOSITORY = "/api/v1/repos/{owner}/{repo}"
_ORDERS: TypeAdapter[Order] = TypeAdapter(Order)
_JUDGE_WITHIN = 15  # seconds beyond the wait for GitHub; `run` waits for 30 in all

_Read = TypeVar("_Read")

routes = web.RouteTableDef()


@routes.post(REPOSITORY + "/runs")
async def receive_upload(request: web.Request) -> web.Response:
    service, caller = request.app[SERVICE], await caller_of(request)
    warden = service.router.warden(caller.repository)
    witness = caller.claims.witness if caller.claims else None
    stored = await _from_upload(request, lambda body: upload.store(warden, body, witness))
    event = RunRecorded(**where(caller.repository), run=stored.receipt.run)
    answer = stored.receipt
    try:
        if stored.failing:
            answer = await _with_leases(service, answer, partial(upload.receipt, warden, stored))
    finally:  # only now, so that the check finds what the receipt has judged and concluded
        await service.enqueue(event, f"run {event.repository} {event.run}")
    return web.json_response(asdict(answer), status=201 if answer.new else 200)


@routes.post(REPOSITORY + "/runs/leases")
async def leases_over(request: web.Request) -> web.Response:
    service, caller = request.app[SERVICE], await caller_of(request)
    warden = service.router.warden(caller.repository)
    find = partial(upload.leases_over, warden, await _from_upload(request, upload.read_question))
    return web.json_response(asdict(await _with_leases(service, Receipt(run=0, new=False), find)))


async def _from_upload(request: web.Request, read: Callable[[Body], _Read]) -> _Read:
    service = request.app[SERVICE]
    async with _json_of(request) as chunks:
        body = await service.storing.call(Body.checked, chunks)
        return await (service.storing_large if body.is_large else service.storing).call(read, body)


async def _with_leases(service: Service, plain: Receipt, find: Callable[[], Receipt]) -> Receipt:
    threads = service.answering
    deadline = Deadline(threads.patience)
    try:
        async with asyncio.timeout(threads.patience + _JUDGE_WITHIN):
            answer = await threads.call_by(deadline, find)
    except TimeoutError:
        return upload.without_leases(plain, "the App is too busy to judge this run")
    return replace(answer, unfinished=deadline.missed and deadline.answers > 0)


@routes.get(REPOSITORY + "/status")
async def status(request: web.Request) -> web.Response:
    service, query = request.app[SERVICE], request.query
    warden = service.router.warden(await readable(request))
    pull = query.get("pull")
    if pull is not None and not (pull.isascii() and pull.isdecimal() and len(pull) < 10):
        raise BadInput("pull should be a pull request's number")
    found = await service.reading.call(
        status_of, warden, pull=int(pull or 0), branch=query.get("branch"), test=query.get("test")
    )
    return web.json_response(found)


@routes.post(REPOSITORY + "/jobs/{job}/claim")
async def claim(request: web.Request) -> web.Response:
    service, caller, job = request.app[SERVICE], await caller_of(request), request.match_info["job"]
    warden = service.router.warden(caller.repository)
    order = await service.for_runners.call(runner_api.take, warden, job, caller.as_runner())
    await service.enqueue(JobChanged(**where(caller.repository), job=job))
    return web.json_response(_ORDERS.dump_python(order, mode="json"))


@routes.post(REPOSITORY + "/jobs/{job}/report")
async def report(request: web.Request) -> web.Response:
    service, caller, job = request.app[SERVICE], await caller_of(request), request.match_info["job"]
    runner, warden = caller.as_runner(), service.router.warden(caller.repository)
    changed = JobChanged(**where(caller.repository), job=job)
    try:
        async with _json_of(request) as chunks:
            answer = await service.for_runners.call(runner_api.report, warden, job, runner, chunks)
    except Unverified:
        await service.enqueue(changed)
        raise
    await service.enqueue(changed)
    return web.json_response(answer)


@asynccontextmanager
async def _json_of(request: web.Request) -> AsyncIterator[Chunks]:
    async with received(request, MAX_PACKED_BYTES) as chunks:
        packed = request.headers.get("Content-Encoding", "").lower() == "gzip"
        yield (lambda: gunzip(chunks())) if packed else chunks
