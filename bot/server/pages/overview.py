"""The overview: of every repository that the visitor may read, or of one account's."""

from functools import partial

from aiohttp import web

from flakewarden.bot.server.access import all_readable
from flakewarden.bot.server.http import HttpRefusal, number_in
from flakewarden.bot.server.pages.rendering import render
from flakewarden.bot.server.pages.site import frame, page, signed_out
from flakewarden.bot.server.service import SERVICE
from flakewarden.handlers.queries.overview import Asked, overview_of
from flakewarden.handlers.queries.view import Data
from flakewarden.handlers.views.links import Links

_FILTERS = ("q", "state", "owner", "repository", "sort")

routes = web.RouteTableDef()


@routes.get("/api/v1/overview")
@routes.get("/api/v1/overview/{owner}")
async def as_json(request: web.Request) -> web.Response:
    return web.json_response(await _answer(request))


@routes.get("/")
@routes.get("/{owner}")
@page
async def as_page(request: web.Request) -> web.Response:
    it, around, account = await _answer(request), frame(request), request.match_info.get("owner")
    asked, root = _filters(request), around["root"]
    path = f"/{account}" if account else ""
    values: Data = {
        "it": it,
        "account": account,
        "asked": asked,
        "here": Links(root + (path or "/"), {}),
        "links_of": lambda name: Links(f"{root}/{name}", {}),
        "api": Links(f"{root}/api/v1/overview{path}", asked).to(page=it["page"]),
    }
    if it["lacking"] == "revoked":
        return signed_out(request, "overview", **values)
    return await request.app[SERVICE].reading.call(partial(render, "overview", **around, **values))


async def _answer(request: web.Request) -> Data:
    service = request.app[SERVICE]
    asked = Asked(**_filters(request), page=number_in(request.query, "page"))
    repositories, lacking = await all_readable(request)
    if "owner" in request.match_info and not (repositories or lacking):
        raise HttpRefusal(404, "the App has no repository of that account that you can read")
    today = service.router.clock().date()
    found = await service.reading.call(overview_of, service.ledger, repositories, asked, today)
    return found | {"lacking": lacking}


def _filters(request: web.Request) -> dict[str, str]:
    given = {name: request.query.get(name, "").strip() for name in _FILTERS}
    return {name: value for name, value in given.items() if value}
