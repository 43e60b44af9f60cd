"""A repository's pages. Each is rendered from the very JSON that its twin in the API returns."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from flakewarden.bot.ledger.timeline import latest_runs
from flakewarden.bot.server.access import readable
from flakewarden.bot.server.api import REPOSITORY
from flakewarden.bot.server.http import HttpRefusal
from flakewarden.bot.server.pages.rendering import render
from flakewarden.bot.server.pages.site import frame, page
from flakewarden.bot.server.service import SERVICE, Service
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.queries.attempts import attempt_of
from flakewarden.handlers.queries.lists import leases_of, suspects_of, weeks_of
from flakewarden.handlers.queries.one_test import about_test
from flakewarden.handlers.queries.status import Absent
from flakewarden.handlers.queries.view import Data, Judgement
from flakewarden.handlers.views.links import Links
from flakewarden.handlers.warden import Warden

routes = web.RouteTableDef()


@dataclass(frozen=True)
class Question:
    """A request about one repository, with the parameters of its path and its query."""

    service: Service
    repository: Repository
    parameters: Mapping[str, str]

    @property
    def warden(self) -> Warden:
        return self.service.router.warden(self.repository)

    def view(self) -> Judgement:
        return Judgement(self.warden, self.number("pull"), self.parameters.get("branch"))

    def number(self, name: str) -> int:
        """A parameter as a number; 0 if it is not given."""
        text = self.parameters.get(name, "").strip().removeprefix("#") or "0"
        if not (text.isascii() and text.isdecimal() and len(text) < 10):
            raise BadInput(f"{name} should be a number")
        return int(text)


Reader = Callable[[Question], Data]


def _offer(name: str, *paths: str) -> Callable[[Reader], Reader]:
    """Serves a reader's data as a page at each path, and as JSON in the API at the first."""

    def register(reader: Reader) -> Reader:
        async def as_json(request: web.Request) -> web.Response:
            return web.json_response(text=(await _answer(request, reader))[1])

        async def as_page(request: web.Request) -> web.Response:
            question, text = await _answer(request, reader)
            around, repository = frame(request), question.repository
            judged = {
                key: request.query[key] for key in ("pull", "branch") if request.query.get(key)
            }
            links = Links(f"{around['root']}/{repository.name}", judged)
            api = f"{around['root']}/api/v1/repos/{repository.name}"
            api += paths[0].format_map(request.match_info)
            api += f"?{request.rel_url.raw_query_string}" if request.query else ""
            values = {"it": json.loads(text), "repository": repository, "links": links, "api": api}
            return await question.service.reading.call(partial(render, name, **around, **values))

        routes.get(REPOSITORY + paths[0])(as_json)
        for path in paths:
            routes.get("/{owner}/{repo}" + path)(page(as_page))
        return reader

    return register


async def _answer(request: web.Request, reader: Reader) -> tuple[Question, str]:
    service, parameters = request.app[SERVICE], {**request.query, **request.match_info}
    question = Question(service, await readable(request), parameters)
    try:
        return question, await service.reading.call(lambda: json.dumps(reader(question)))
    except Absent as error:
        raise HttpRefusal(404, str(error)) from None


@_offer("suspects", "/suspects", "", "/")
def suspects(question: Question) -> Data:
    return suspects_of(question.view())


@_offer("test", "/test")
def one_test(question: Question) -> Data:
    if not (name := question.parameters.get("name", "")).strip():
        raise BadInput("say which test, with ?name=")
    ledger = question.service.ledger.of(question.repository.id)
    return about_test(question.view(), name, partial(latest_runs, ledger))


@_offer("leases", "/leases")
def leases(question: Question) -> Data:
    return leases_of(question.view())


@_offer("weekly", "/weekly")
def weekly(question: Question) -> Data:
    return weeks_of(question.warden)


@_offer("attempt", "/attempts/{digest}")
def attempt(question: Question) -> Data:
    return attempt_of(question.warden, question.parameters["digest"], question.number("run"))
