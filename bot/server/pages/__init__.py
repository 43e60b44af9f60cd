"""The pages, and the same data as JSON."""

from aiohttp import web

from flakewarden.bot.server.pages import overview, repository, site
from flakewarden.bot.server.signin import offer_sign_in


def add_to(app: web.Application) -> None:
    app.cleanup_ctx.append(offer_sign_in)
    app.on_response_prepare.append(_keep_private)
    app.middlewares.append(site.strays)
    app.add_routes([*site.routes, *overview.routes, *repository.routes])


async def _keep_private(request: web.Request, response: web.StreamResponse) -> None:
    """Forbids every cache on the way to keep an answer, since a cookie can open any of them."""
    response.headers["Cache-Control"] = "no-store"
    response.headers["X-Content-Type-Options"] = "nosniff"
