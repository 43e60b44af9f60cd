"""The JSON API."""

from dataclasses import asdict, replace

from aiohttp import web
from pydantic import TypeAdapter

from bot.server.access import Caller, caller_of, readable
from bot.server.http import read_body
from bot.server.service import SERVICE, Service
from checks.errors import BadInput
from checks.history import Run
from checks.orders import Order
from checks.upload import Upload
from checks.upload_reader import MAX_PACKED_BYTES, gunzip, read_upload
from handlers import jobs
from handlers.events import JobChanged, RunRecorded
from handlers.routing import where
from handlers.status import status_of
from handlers.uploads import receipt

REPOSITORY = "/api/v1/repos/{owner}/{repo}"
_ORDERS: TypeAdapter[Order] = TypeAdapter(Order)

routes = web.RouteTableDef()


@routes.post(REPOSITORY + "/runs")
async def upload(request: web.Request) -> web.Response:
    service, caller = request.app[SERVICE], await caller_of(request)
    sent, run, new = await service.call(_record, service, caller, await _body(request))
    event = RunRecorded(**where(caller.repository), run=run.id)
    await service.enqueue(event, f"run {event.repository} {run.id}")
    warden = service.router.warden(caller.repository)
    answer = await service.call(receipt, warden, run, sent, new=new)
    return web.json_response(asdict(answer), status=201 if new else 200)


@routes.get(REPOSITORY + "/status")
async def status(request: web.Request) -> web.Response:
    service, query = request.app[SERVICE], request.query
    warden = service.router.warden(await readable(request))
    pull = query.get("pull")
    if pull is not None and not (pull.isascii() and pull.isdecimal() and len(pull) < 10):
        raise BadInput("pull should be a pull request's number")
    found = await service.call(
        status_of, warden, pull=int(pull or 0), branch=query.get("branch"), test=query.get("test")
    )
    return web.json_response(found)


@routes.post(REPOSITORY + "/jobs/{job}/claim")
async def claim(request: web.Request) -> web.Response:
    service, caller, job = request.app[SERVICE], await caller_of(request), request.match_info["job"]
    warden = service.router.warden(caller.repository)
    order = await service.call(jobs.claim, warden, job, caller.as_runner())
    await service.enqueue(JobChanged(**where(caller.repository), job=job))
    return web.json_response(_ORDERS.dump_python(order, mode="json"))


@routes.post(REPOSITORY + "/jobs/{job}/report")
async def report(request: web.Request) -> web.Response:
    service, caller, job = request.app[SERVICE], await caller_of(request), request.match_info["job"]
    runner, warden = caller.as_runner(), service.router.warden(caller.repository)
    changed = JobChanged(**where(caller.repository), job=job)
    try:
        answer = await service.call(jobs.report, warden, job, runner, await _body(request))
    except jobs.Unverified:
        await service.enqueue(changed)
        raise
    await service.enqueue(changed)
    return web.json_response(answer)


async def _body(request: web.Request) -> bytes:
    body = await read_body(request, MAX_PACKED_BYTES)
    if request.headers.get("Content-Encoding", "").lower() == "gzip":
        return await request.app[SERVICE].call(gunzip, body)
    return body


def _record(service: Service, caller: Caller, body: bytes) -> tuple[Upload, Run, bool]:
    sent = read_upload(body)
    if claims := caller.claims:  # which run this is, the token knows better than the job
        ci = replace(sent.ci, run=str(claims.run_id), attempt=claims.run_attempt)
        sent = replace(sent, ci=replace(ci, workflow=claims.workflow))
    book = service.ledger.book(caller.repository.id)
    return sent, *book.record(sent, fork=False, now=service.router.clock())
