"""A request as an endpoint sees it, and the table that finds the endpoint."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import unquote, urlencode

from flakewarden.bot.demo.standin.credentials import Grant
from flakewarden.bot.demo.standin.records import Installation, Json, Refusal
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.site import Site

REPO = "/repos/{owner}/{repo}"
_T = TypeVar("_T")
_PATTERNS = {"ref": ".+", "path": ".*", "basehead": ".+", "number": r"\d+", "id": r"\d+"}
_PAGE, _LARGEST_PAGE = 30, 100


@dataclass
class Reply:
    status: int
    body: Any = None  # JSON, or bytes
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Call:
    """One request, with the token's grant and the repository that it names."""

    site: Site
    names: Mapping[str, Repo]
    method: str
    path: str  # still percent-encoded
    query: dict[str, str]
    headers: Mapping[str, str]
    body: Json
    parameters: dict[str, str] = field(default_factory=dict)
    reply_headers: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, parameter: str) -> str:
        return self.parameters[parameter]

    @property
    def token(self) -> str:
        return self.headers.get("Authorization", "").partition(" ")[2]

    @property
    def wants_raw(self) -> bool:
        return ".raw" in self.headers.get("Accept", "")

    @cached_property
    def grant(self) -> Grant:
        grant = self.site.credentials.verify_token(self.token)
        installation = self.installation(grant.installation)
        if installation is None:
            raise Refusal(401, "Bad credentials")
        if installation.suspended:
            raise Refusal(403, "This installation has been suspended")
        return grant

    @cached_property
    def repo(self) -> Repo:
        repo = self.named()
        if repo is None or not self.reaches(repo):
            raise Refusal(404, "Not Found")
        if repo.name.lower() != f"{self['owner']}/{self['repo']}".lower():
            location = "/".join([repo.api_url, *self.path.split("/")[4:]])
            location += f"?{urlencode(self.query)}" if self.query else ""
            status = 301 if self.method == "GET" else 307
            raise Refusal(status, "Moved Permanently", {"Location": location})
        return repo

    def named(self) -> Repo | None:
        return self.names.get(f"{self['owner']}/{self['repo']}".lower())

    def installation(self, number: int) -> Installation | None:
        return next((it for it in self.site.installations.values() if it.id == number), None)

    def reaches(self, repo: Repo) -> bool:
        chosen, installation = self.grant.repositories, repo.installation
        ours = installation is not None and installation.id == self.grant.installation
        return ours and (chosen is None or repo.id in chosen)

    def need(self, permission: str) -> None:
        """Refuses a token that lacks the permission: read for a GET, and write for all else."""
        level = "read" if self.method == "GET" else "write"
        if self.grant.permissions.get(permission) not in (level, "write"):
            accepted = {"X-Accepted-GitHub-Permissions": f"{permission}={level}"}
            raise Refusal(403, "Resource not accessible by integration", accepted)

    def required(self, name: str) -> Any:
        if self.body.get(name) is None:
            raise Refusal(422, f'Invalid request.\n\n"{name}" wasn\'t supplied.')
        return self.body[name]

    def page(self, rows: Sequence[_T]) -> Sequence[_T]:
        """The page that was asked for. The reply gets its Link header."""
        size = min(self._count("per_page", _PAGE), _LARGEST_PAGE)
        page, last = self._count("page", 1), -(-len(rows) // size)
        near = {"prev": page - 1, "first": 1} if page > 1 else {}
        near |= {"next": page + 1, "last": last} if page < last else {}
        if near:
            self.reply_headers["Link"] = ", ".join(
                f'<{self.site.url}{self.path}?{urlencode({**self.query, "page": to})}>; rel="{rel}"'
                for rel, to in near.items()
            )
        return rows[(page - 1) * size : page * size]

    def _count(self, name: str, default: int) -> int:
        given = self.query.get(name, "")
        return (given.isdecimal() and int(given)) or default


Endpoint = Callable[[Call], Any]  # gives a Reply, or the body of a 200


@dataclass(frozen=True)
class Route:
    method: str
    pattern: re.Pattern[str]
    access: str
    endpoint: Endpoint


class Routes(list[Route]):
    def add(self, method: str, template: str, access: str) -> Callable[[Endpoint], Endpoint]:
        """A decorator that registers an endpoint.

        `access` is a permission, `anyone`, or a kind of token: `installation`, `app`, `user`.
        """

        def group(match: re.Match[str]) -> str:
            return f"(?P<{match[1]}>{_PATTERNS.get(match[1], '[^/]+')})"

        def register(endpoint: Endpoint) -> Endpoint:
            pattern = re.compile(re.sub(r"\{(\w+)\}", group, template))
            self.append(Route(method, pattern, access, endpoint))
            return endpoint

        return register

    def find(self, call: Call) -> Route:
        """The first route that matches. The call gets its parameters."""
        for route in self:
            if route.method == call.method and (match := route.pattern.fullmatch(call.path)):
                call.parameters = {name: unquote(it) for name, it in match.groupdict().items()}
                return route
        raise Refusal(404, "Not Found")
