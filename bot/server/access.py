"""Who is calling the API, and whether the repository in the path is theirs."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from aiohttp import web

from flakewarden.bot.github.oidc import ActionsToken
from flakewarden.bot.github.visitors import Revoked
from flakewarden.bot.ledger.tokens import PREFIX
from flakewarden.bot.server.http import HttpRefusal
from flakewarden.bot.server.service import SERVICE, Service
from flakewarden.bot.server.signin import SIGN_IN, visitor_of
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.jobs.runner_api import RunnerRun
from flakewarden.handlers.ports.github import GitHubError, Repository, Unavailable


@dataclass(frozen=True)
class Caller:
    """The repository that a request's credential is for."""

    repository: Repository
    claims: ActionsToken | None  # None for a repository's own token

    def as_runner(self) -> RunnerRun:
        """The workflow run behind this call. Only an OIDC token names one."""
        if (claims := self.claims) is None:
            raise HttpRefusal(403, "a job is claimed with the Actions OIDC token of its run")
        return RunnerRun(
            run=claims.run_id,
            attempt=claims.run_attempt,
            event=claims.event_name,
            workflow=claims.workflow,
        )


async def caller_of(request: web.Request) -> Caller:
    """Identifies the caller by its bearer token.

    Most are known from the ledger alone, and wait behind none who needs GitHub.
    """
    service = request.app[SERVICE]
    identify = partial(_identify, service, _name(request), _credential(request))
    try:
        caller = await service.queueing.call(identify)
    except Unavailable:
        caller = await service.answering.call(identify)
    if caller.claims and caller.claims.visibility not in ("", "public"):
        await service.note_private(caller.repository.id)
    return caller


async def readable(request: web.Request) -> Repository:
    """The repository in the path, if the caller may read it.

    A public repository is open to all. A private one looks like one that is not there.
    """
    if "Authorization" in request.headers:
        return (await caller_of(request)).repository
    service, name = request.app[SERVICE], _name(request)
    ledger = service.ledger
    repository = await service.reading.call(lambda: ledger.named(name) or ledger.once_named(name))
    known = [repository] if repository else []
    if await service.reading.call(service.publicity.open_among, known):
        return known[0]
    if (visitor := visitor_of(request)) is None:
        raise HttpRefusal(404, f"no public repository is called {name}; sign in, or send a token")
    # Asked even of one that is not here, so that neither a delay nor an outage tells them apart.
    theirs = await request.app[SIGN_IN].repository_id(visitor, name)
    # GitHub, too, follows a former name.
    if repository is None or repository.id != theirs:
        raise HttpRefusal(404, f"the App has no repository {name} that {visitor.login} can read")
    return repository


_Lack = Literal["outage", "revoked"]


class Readable(NamedTuple):
    repositories: list[Repository]
    lacking: _Lack | None  # why there may be more


async def all_readable(request: web.Request) -> Readable:
    """Every repository that the caller may read, or with an owner in the path, that one's."""
    service, owner = request.app[SERVICE], request.match_info.get("owner", "").lower()
    installed = await service.reading.call(service.ledger.repositories)
    known = [one for one in installed if owner in ("", one.name.lower().partition("/")[0])]
    if "Authorization" in request.headers:
        own = await service.reading.call(service.ledger.tokens.repository_of, _credential(request))
        if own is None:
            raise HttpRefusal(401, "this token is unknown, or was revoked")
        return Readable([one for one in known if one.id == own], None)
    ids = await service.reading.call(service.publicity.open_among, known)
    lacking: _Lack | None = "outage" if service.publicity.is_unsure(known) else None
    if visitor := visitor_of(request):
        try:
            ids |= await service.reading.call(
                request.app[SIGN_IN].github.repository_ids, visitor.token
            )
        except Revoked:
            lacking = "revoked"
        except GitHubError:
            lacking = "outage"
    return Readable([one for one in known if one.id in ids], lacking)


def _name(request: web.Request) -> str:
    name = f"{request.match_info['owner']}/{request.match_info['repo']}"
    if not re.fullmatch(r"[\w.-]{1,100}/[\w.-]{1,100}", name, re.ASCII):
        raise HttpRefusal(404, "no repository has such a name")
    return name


def _credential(request: web.Request) -> str:
    scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not credential.strip():
        raise HttpRefusal(401, "send `Authorization: Bearer` with a token or an Actions OIDC token")
    return credential.strip()


def _identify(service: Service, name: str, credential: str) -> Caller:
    claims = None
    if credential.startswith(PREFIX):
        if (own := service.ledger.tokens.repository_of(credential)) is None:
            raise HttpRefusal(401, "this token is unknown, or was revoked")
    else:
        try:
            claims = service.oidc.verify(credential)
        except BadInput as error:
            raise HttpRefusal(401, str(error)) from None
        own = claims.repository_id
    repository = (claims and _renamed(service, name, claims)) or service.router.find(name)
    if repository is None and claims and claims.repository.lower() == name.lower():
        raise HttpRefusal(404, f"the App is not installed on {name}")
    if repository is None or repository.id != own:
        raise HttpRefusal(403, f"this token is for another repository than {name}")
    return Caller(repository, claims)


def _renamed(service: Service, name: str, claims: ActionsToken) -> Repository | None:
    """The repository by the id in the token, since an upload can overtake news of a new name."""
    known = service.ledger.repository(claims.repository_id)
    owners = {one.partition("/")[0].lower() for one in (name, known.name if known else "")}
    return known if claims.repository.lower() == name.lower() and len(owners) == 1 else None
