"""A repository's pages. Each is rendered from the very JSON that its twin in the API returns."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from aiohttp import web
from yarl import URL

from flakewarden.bot.ledger.timeline import latest_runs
from flakewarden.bot.server.access import readable
from flakewarden.bot.server.api import REPOSITORY
from flakewarden.bot.server.http import HttpRefusal, number_in
from flakewarden.bot.server.pages.rendering import render
from flakewarden.bot.server.pages.site import frame, moved, page
from flakewarden.bot.server.service import SERVICE, Service
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.github import Repository
from flakewarden.handlers.queries.attempts import attempt_of
from flakewarden.handlers.queries.lists import leases_of, suspects_of, weeks_of
from flakewarden.handlers.queries.one_test import about_test
from flakewarden.handlers.queries.status import Absent, Ambiguous, Over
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
        return number_in(self.parameters, name)


Reader = Callable[[Question], Data]


def _offer(name: str, *paths: str) -> Callable[[Reader], Reader]:
    """Serves a reader's data as a page at each path, and as JSON in the API at the first."""

    def register(reader: Reader) -> Reader:
        async def as_json(request: web.Request) -> web.Response:
            question = await _question(request, {})
            try:
                return web.json_response(text=await _answer(question, reader))
            except Ambiguous as error:
                return web.json_response({"error": str(error), "tests": error.names}, status=404)
            except Absent as error:
                raise HttpRefusal(404, str(error)) from None

        async def as_page(request: web.Request) -> web.Response:
            return await _page(request, name, paths[0], reader)

        routes.get(REPOSITORY + paths[0])(as_json)
        for path in paths:
            routes.get("/{owner}/{repo}" + path)(page(as_page))
        return reader

    return register


async def _page(request: web.Request, template: str, path: str, reader: Reader) -> web.Response:
    question, around = await _question(request, {"page": "1"}), frame(request)
    repository, path = question.repository, path.format_map(request.match_info)
    if repository.name.lower() != "{owner}/{repo}".format_map(request.match_info).lower():
        return moved(request, URL.build(path=f"/{repository.name}{path}", query=request.query))
    try:
        it = json.loads(await _answer(question, reader))
    except Ambiguous as error:
        template, it = "tests", {"query": request.query["name"], "tests": error.names}
    except Over as error:  # a check's links outlive its pull request
        return moved(request, await question.service.reading.call(_after, request, question, error))
    except Absent as error:
        raise HttpRefusal(404, str(error)) from None
    judged = {key: request.query[key] for key in ("pull", "branch") if request.query.get(key)}
    api = f"{around['root']}/api/v1/repos/{repository.name}{path}"
    values = {
        "it": it,
        "repository": repository,
        "links": Links(f"{around['root']}/{repository.name}", judged),
        "api": api + (f"?{request.rel_url.raw_query_string}" if request.query else ""),
        "asked": {key: text for key in ("q", "state") if (text := request.query.get(key, ""))},
        "over": {word: n for word in ("merged", "closed") if (n := question.number(word))},
    }
    return await question.service.reading.call(partial(render, template, **around, **values))


def _after(request: web.Request, question: Question, over: Over) -> URL:
    """The same page, for the branch that a pull request was aimed at."""
    warden, pull = question.warden, over.pull
    address = request.rel_url.without_query_params("pull").update_query({pull.state: pull.number})
    is_other = pull.target != warden.repository.default_branch and warden.tips.get(pull.target)
    is_judged = is_other and warden.judged([pull.target])
    return address.update_query(branch=pull.target) if is_judged else address


async def _question(request: web.Request, usual: Mapping[str, str]) -> Question:
    parameters = {**usual, **request.query, **request.match_info}
    return Question(request.app[SERVICE], await readable(request), parameters)


async def _answer(question: Question, reader: Reader) -> str:
    return await question.service.reading.call(lambda: json.dumps(reader(question)))


@_offer("suspects", "/suspects", "")
def suspects(question: Question) -> Data:
    query, state = (question.parameters.get(name, "").strip() for name in ("q", "state"))
    return suspects_of(question.view(), query, state, question.number("page"))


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
