"""Routes for the operator's probes."""

from aiohttp import web
from aiohttp.typedefs import Middleware

routes = web.RouteTableDef()
middlewares: list[Middleware] = []


@routes.get("/healthz")
async def alive(request: web.Request) -> web.Response:
    return web.json_response({"ok": True})
