"""The front page and signing in, and the frame and the refusals of every page."""

import json
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from aiohttp import web
from yarl import URL

from flakewarden.bot.server.http import HttpRefusal, refusals
from flakewarden.bot.server.pages.rendering import render
from flakewarden.bot.server.service import SERVICE
from flakewarden.bot.server.signin import CALLBACK, SIGN_IN, SignIn, visitor_of

Route = Callable[[web.Request], Awaitable[web.StreamResponse]]

_BACK_CHARS = 2000  # it travels in a cookie

routes = web.RouteTableDef()


def frame(request: web.Request) -> dict[str, Any]:
    """The values that every page's frame needs: the root path, the login and the sign-in link."""
    public_url, visitor = request.app[SERVICE].settings.public_url, visitor_of(request)
    here = "/" if request.path in (CALLBACK, "/sign-in") else request.raw_path
    # At the public address, because GitHub sends the browser back there.
    sign_in = f"{public_url}/sign-in?{urlencode({'next': here}, errors='replace')}"
    return {
        "root": URL(public_url).raw_path.rstrip("/"),
        "login": visitor and visitor.login,
        "sign_in": sign_in if SIGN_IN in request.app else None,
    }


def page(route: Route) -> Route:
    """Wraps a route to say in HTML what the API would refuse in JSON."""

    @wraps(route)
    async def answer(request: web.Request) -> web.StreamResponse:
        response = await refusals(request, route)
        if not (isinstance(response, web.Response) and response.status >= 400):
            return response
        cause = json.loads(response.text or "")["error"]
        # A check's links outlive its pull request.
        default = request.rel_url.without_query_params("pull", "branch")
        elsewhere = default if default != request.rel_url else None
        said = {"cause": cause, "elsewhere": elsewhere, "absent": response.status == 404}
        return render("refusal", status=response.status, **said, **frame(request))

    return answer


@routes.get("/")
@page
async def front(request: web.Request) -> web.Response:
    service, theirs = request.app[SERVICE], set[int]()
    if visitor := visitor_of(request):
        github = request.app[SIGN_IN].github
        theirs = await service.reading.call(github.repository_ids, visitor.token)
    installed = await service.reading.call(service.ledger.repositories)
    theirs |= await service.reading.call(service.publicity.open_among, installed)
    shown = [one for one in installed if one.id in theirs]
    return render("front", repositories=shown, **frame(request))


@routes.get("/installed")
async def installed(request: web.Request) -> web.Response:
    """Where GitHub sends whoever has installed the App."""
    return render("installed", url=request.app[SERVICE].settings.public_url, **frame(request))


@routes.get("/sign-in")
@page
async def sign_in(request: web.Request) -> web.Response:
    back, response = request.query.get("next", ""), web.Response(status=302)
    sound = back.startswith("/") and back.isascii() and back.isprintable()
    back = back if sound and len(back) <= _BACK_CHARS else "/"
    response.headers["Location"] = _sign_in(request).begin(response, back)
    return response


@routes.get(CALLBACK)
@page
async def signed_in(request: web.Request) -> web.Response:
    response = web.Response(status=302)
    back = await _sign_in(request).finish(request, response)
    response.headers["Location"] = request.app[SERVICE].settings.public_url + back
    return response


@routes.post("/sign-out")
@page
async def sign_out(request: web.Request) -> web.Response:
    response = web.Response(status=303, headers={"Location": f"{frame(request)['root']}/"})
    _sign_in(request).end(response)
    return response


def _sign_in(request: web.Request) -> SignIn:
    if SIGN_IN not in request.app:
        raise HttpRefusal(
            404, "signing in needs FLAKEWARDEN_CLIENT_ID and FLAKEWARDEN_CLIENT_SECRET"
        )
    return request.app[SIGN_IN]
