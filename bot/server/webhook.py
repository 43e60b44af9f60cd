"""The receiver: verify, store, and only then answer."""

import asyncio
import json
from urllib.parse import parse_qs

from aiohttp import web
from gidgethub import ValidationFailure, sansio

from bot.server.http import Refusal, read_body
from bot.server.payloads import is_heard, read_event
from bot.server.service import SERVICE
from checks.errors import BadInput

MAX_BYTES = 32 * 2**20  # GitHub sends up to 25 MB
_STORE_WITHIN = 8  # seconds; GitHub waits for ten

routes = web.RouteTableDef()


@routes.post("/webhook")
async def receive(request: web.Request) -> web.Response:
    service, headers = request.app[SERVICE], request.headers
    signature = headers.get("X-Hub-Signature-256", "")
    if not signature.startswith("sha256="):
        raise Refusal(401, "X-Hub-Signature-256 is missing: give the App a webhook secret")
    body = await read_body(request, MAX_BYTES)
    assert service.settings.webhook_secret
    try:
        secret = service.settings.webhook_secret.get_secret_value()
        sansio.validate_event(body, signature=signature, secret=secret)
    except (ValidationFailure, TypeError):  # the latter for a signature that is not ASCII
        raise Refusal(401, "the signature does not match FLAKEWARDEN_WEBHOOK_SECRET") from None
    name, delivery = headers.get("X-GitHub-Event"), headers.get("X-GitHub-Delivery")
    if not name or not delivery:
        raise BadInput("X-GitHub-Event or X-GitHub-Delivery is missing")
    if not is_heard(name):
        return web.json_response({"queued": False})
    try:
        if request.content_type == "application/x-www-form-urlencoded":
            body = parse_qs(body.decode())["payload"][0].encode()
        payload = json.loads(body)
    except (ValueError, KeyError, RecursionError) as error:
        raise BadInput(f"the payload is not JSON: {error}") from None
    try:
        event = read_event(name, payload)
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise BadInput(f"the payload is not that of a {name} event: {error!r:.300}") from None
    if event:
        stored = service.engine.intake.submit(event, f"delivery {delivery}")
        try:
            async with asyncio.timeout(_STORE_WITHIN):
                await asyncio.wrap_future(stored)
        except TimeoutError:
            raise Refusal(503, "the queue's database does not answer") from None
    return web.json_response({"queued": bool(event)}, status=202 if event else 200)
