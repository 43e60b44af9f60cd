"""The web application."""

from aiohttp import web

from flakewarden.bot.server import api, health, pages, webhook
from flakewarden.bot.server.http import refusals
from flakewarden.bot.server.service import SERVICE, Service

# A body is decompressed by the route that reads it, under that route's limit.
SERVER_OPTIONS = {"auto_decompress": False, "access_log": None}


def build(service: Service) -> web.Application:
    app = web.Application(middlewares=[health.measured, refusals])
    app[SERVICE] = service
    app.add_routes([*webhook.routes, *api.routes, *health.routes])
    pages.add_to(app)  # last, since its paths would match those above
    return app
