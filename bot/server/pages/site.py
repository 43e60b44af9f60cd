"""Signing in and the pages about the App itself, and the frame and the refusals of every page."""

import json
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from flakewarden.bot.server.http import HttpRefusal, refusals
from flakewarden.bot.server.pages.rendering import render
from flakewarden.bot.server.service import SERVICE
from flakewarden.bot.server.signin import BACK, CALLBACK, REVOKED, SIGN_IN, SignIn, visitor_of

Route = Callable[[web.Request], Awaitable[web.StreamResponse]]

_BACK_CHARS = 2000  # it travels in a cookie

routes = web.RouteTableDef()


def frame(request: web.Request) -> dict[str, Any]:
    """The values that every page's frame needs: the root path, the login and the sign-in link."""
    public_url, visitor = request.app[SERVICE].settings.public_url, visitor_of(request)
    here = request.get(BACK, "/") if request.path in (CALLBACK, "/sign-in") else request.raw_path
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
        return refused(request, response.status, json.loads(response.text or "")["error"])

    return answer


def refused(request: web.Request, status: int, cause: str) -> web.Response:
    # A check's links outlive its branch.
    default = request.rel_url.without_query_params("pull", "branch")
    elsewhere = default if default != request.rel_url else None
    said: dict[str, Any] = {"cause": cause, "elsewhere": elsewhere, "absent": status == 404}
    if cause == REVOKED:
        return signed_out(request, "refusal", status=status, retry=True, **said)
    retry = request.path == CALLBACK
    return render("refusal", status=status, retry=retry, **said, **frame(request))


def signed_out(request: web.Request, template: str, **values: Any) -> web.Response:
    """A page for a visitor whose sign-in GitHub has ended, which ends it here too."""
    response = render(template, **{**frame(request), **values, "login": None})
    request.app[SIGN_IN].end(response)
    return response


def moved(request: web.Request, address: URL) -> web.Response:
    """Sends the browser to another of our pages."""
    return web.Response(status=302, headers={"Location": f"{frame(request)['root']}{address}"})


@web.middleware
async def strays(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Answers with a page where a person has typed an address that is none of ours."""
    is_stray = isinstance(request.match_info.http_exception, web.HTTPNotFound)
    if not is_stray or request.method not in ("GET", "HEAD") or request.path.startswith("/api/"):
        return await handler(request)
    path = "/" + "/".join(filter(None, request.rel_url.raw_path.split("/")))
    if path != request.rel_url.raw_path and not path.startswith("/\\"):
        query = request.rel_url.raw_query_string
        return moved(request, URL.build(path=path, query_string=query, encoded=True))
    return refused(request, 404, "no page has that address")


@routes.get("/setup")
@routes.get("/setup/done")
@page
async def registered(request: web.Request) -> web.Response:
    """What is left of the set-up, for a reload or a link that has been used."""
    service = request.app[SERVICE]
    install = await service.reading.call(service.github.page) + "/installations/new"
    return render("registered", install_url=install, **frame(request))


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
