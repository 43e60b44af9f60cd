"""Signing in with the App, and what a person's token then reads."""

import secrets
from base64 import urlsafe_b64encode
from dataclasses import replace
from hashlib import sha256
from urllib.parse import urlencode

from flakewarden.bot.demo.standin.records import Json, Refusal
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest import apps
from flakewarden.bot.demo.standin.rest.routing import Call, Reply, Route, Routes
from flakewarden.bot.demo.standin.shapes import accounts

TOKEN_PREFIX = "ghu_"

routes = Routes()


def as_user(call: Call, route: Route) -> Route:
    """The route as a person's token reaches it.

    Of the routes that installations use, only the repository's own is open to people here.
    """
    _login(call)
    if route.endpoint is apps.get_repository:
        return replace(route, endpoint=get_repository)
    if route.access != "user":
        raise Refusal(403, "The stand-in does not take a user's token here")
    return route


def _login(call: Call) -> str:
    if call.token not in call.site.credentials.users:
        raise Refusal(401, "Bad credentials")
    return call.site.credentials.users[call.token]


def _shared(call: Call) -> list[Repo]:
    """The repositories that a person's token reaches: those that both they and the App can."""
    repos = dict.fromkeys(call.names.values())
    return [repo for repo in repos if repo.installation and repo.role(_login(call)) != "none"]


@routes.add("GET", "/login/oauth/authorize", "anyone")
def authorize(call: Call) -> Reply:
    site, query = call.site, call.query
    if query.get("client_id") != site.client_id:
        raise Refusal(404, "Not Found")
    if query.get("redirect_uri") not in site.callback_urls:
        raise Refusal(400, "The redirect_uri is not associated with this application")
    code = site.credentials.issue_code(login=site.at_browser, challenge=query.get("code_challenge"))
    back = urlencode({"code": code, "state": query.get("state", "")})
    return Reply(302, None, {"Location": f"{query['redirect_uri']}?{back}"})


@routes.add("POST", "/login/oauth/access_token", "anyone")
def trade_code(call: Call) -> Json:
    site, form = call.site, call.body
    if (form.get("client_id"), form.get("client_secret")) != (site.client_id, site.client_secret):
        return {"error": "incorrect_client_credentials"}
    worth = site.credentials.codes.pop(form.get("code", ""), {})
    proof = urlsafe_b64encode(sha256(form.get("code_verifier", "").encode()).digest())
    if "login" not in worth or worth["challenge"] not in (None, proof.rstrip(b"=").decode()):
        return {"error": "bad_verification_code"}
    token = TOKEN_PREFIX + secrets.token_hex(18)
    site.credentials.users[token] = worth["login"]
    return {"access_token": token, "expires_in": 28_800, "scope": "", "token_type": "bearer"}


@routes.add("GET", "/user", "user")
def get_user(call: Call) -> Json:
    return accounts.user(call.site, _login(call))


@routes.add("GET", "/user/installations", "user")
def list_installations(call: Call) -> Json:
    owners = list(dict.fromkeys(repo.owner for repo in _shared(call)))
    shapes = [
        accounts.installation(call.site, call.site.installations[it]) for it in call.page(owners)
    ]
    return {"total_count": len(owners), "installations": shapes}


@routes.add("GET", "/user/installations/{id}/repositories", "user")
def list_repositories(call: Call) -> Json:
    installation = call.installation(int(call["id"]))
    repos = [repo for repo in _shared(call) if repo.installation is installation]
    shapes = [accounts.repository(repo) for repo in call.page(repos)]
    return {"total_count": len(repos), "repositories": shapes}


def get_repository(call: Call) -> Json:
    repo = call.named()
    if repo is None or (repo.private and repo not in _shared(call)):
        raise Refusal(404, "Not Found")
    return accounts.repository(repo)
