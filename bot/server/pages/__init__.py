"""The pages, and the same data as JSON."""

from aiohttp import web

from flakewarden.bot.server.pages import repository, site
from flakewarden.bot.server.signin import offer_sign_in


def add_to(app: web.Application) -> None:
    app.cleanup_ctx.append(offer_sign_in)
    app.on_response_prepare.append(_keep_private)
    app.add_routes([*site.routes, *repository.routes])


async def _keep_private(request: web.Request, response: web.StreamResponse) -> None:
    """A cookie can open any answer, so no cache on the way may keep one."""
    response.headers["Cache-Control"] = "no-store"
    response.headers["X-Content-Type-Options"] = "nosniff"
