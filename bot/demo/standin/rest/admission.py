"""What every endpoint has in common: who may call it, ETags and the rate limit."""

import hashlib
import json
import re
import time
from dataclasses import dataclass, field

from flakewarden.bot.demo.standin.records import Refusal
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest import (
    actions,
    apps,
    checks,
    commits,
    git,
    issues,
    oidc,
    pulls,
    registration,
    rules,
    users,
)
from flakewarden.bot.demo.standin.rest.routing import Call, Reply, Route, Routes

_VERSION = "2022-11-28"
# `commits` comes last, because its /commits/{ref} would match the longer paths of the others.
_FAMILIES = (apps, registration, users, oidc, actions, checks, git, issues, pulls, rules, commits)
_ROUTES = Routes(route for family in _FAMILIES for route in family.routes)


@dataclass
class _Hour:
    ends: int = field(default_factory=lambda: int(time.time()) + 3600)
    used: int = 0


class Admission:
    """Authenticates each call, charges it to the rate limit, and passes it to its endpoint."""

    def __init__(self) -> None:
        self._hours: dict[int, _Hour] = {}

    def answer(self, call: Call) -> Reply:
        if call.method == "GET":
            call.names = {name: _as_read(repo, call.path) for name, repo in call.names.items()}
        try:
            reply = self._admit(call, _ROUTES.find(call))
        except Refusal as refusal:
            reply = Reply(refusal.status, refusal.body, refusal.headers)
        reply.headers |= call.reply_headers
        return reply

    def _admit(self, call: Call, route: Route) -> Reply:
        if route.access == "anyone":
            return _run(call, route)
        if not call.headers.get("User-Agent"):
            raise Refusal(403, "Please make sure your request has a User-Agent header")
        if call.headers.get("X-GitHub-Api-Version", _VERSION) != _VERSION:
            raise Refusal(400, f"The stand-in speaks only version {_VERSION}")
        if route.access == "app":
            call.site.credentials.verify_jwt(call.token)
            return _run(call, route)
        if route.access == "user" or call.token.startswith(users.TOKEN_PREFIX):
            return _run(call, users.as_user(call, route))
        self._spend(call, 1)
        if "repo" in call.parameters:
            repo = call.repo  # an unreachable repository is 404 before it is 403
            if repo.blocked:
                raise Refusal(451, "Repository access blocked")
            if repo.archived and call.method != "GET":
                raise Refusal(403, "Repository was archived so is read-only.")
        if route.access != "installation":
            call.need(route.access)
        reply = _run(call, route)
        if reply.status == 304:
            self._spend(call, -1)
        return reply

    def _spend(self, call: Call, cost: int) -> None:
        hour, limit = self._hours.get(call.grant.installation), call.site.rate_limit
        if hour is None or hour.ends <= time.time():
            hour = self._hours[call.grant.installation] = _Hour()
        allowed = hour.used + cost <= limit
        hour.used += cost if allowed else 0
        call.reply_headers |= {
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": str(max(limit - hour.used, 0)),
            "X-RateLimit-Used": str(hour.used),
            "X-RateLimit-Reset": str(hour.ends),
            "X-RateLimit-Resource": "core",
        }
        if not allowed:
            raise Refusal(403, "API rate limit exceeded for installation")


def _as_read(repo: Repo, path: str) -> Repo:
    """The repository, or the earlier state of it that a lagging replica has."""
    return repo.replica[1] if repo.replica and re.search(repo.replica[0], path) else repo


def _run(call: Call, route: Route) -> Reply:
    result = route.endpoint(call)
    reply = result if isinstance(result, Reply) else Reply(200, result)
    if call.method == "GET" and reply.status == 200:
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        etag = reply.headers["ETag"] = f'W/"{hashlib.sha256(content).hexdigest()}"'
        if call.headers.get("If-None-Match") == etag:
            return Reply(304, None, reply.headers)
    return reply
