"""How every route reads a body and says no."""

import logging

import sqlalchemy as sa
from aiohttp import web
from aiohttp.typedefs import Handler

from checks.errors import BadInput
from handlers import jobs
from handlers.github import GitHubError, Unavailable

log = logging.getLogger(__name__)


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


_STATUSES: dict[type[Exception], int] = {
    jobs.NoSuchJob: 404,
    jobs.NotYours: 403,
    jobs.Ended: 409,
    BadInput: 400,
    Unavailable: 503,
    GitHubError: 502,
}


@web.middleware
async def refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Refusal as error:
        status, cause = error.status, str(error)
    except (BadInput, GitHubError) as error:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        cause = str(error)
    except (sa.exc.OperationalError, sa.exc.TimeoutError):
        log.exception("the database does not answer")
        status, cause = 503, "the App's database does not answer"
    except web.HTTPClientError as error:
        status, cause = error.status, f"{error.reason}: {request.method} {request.path[:200]}"
    log.info("%s %s refused with %s: %r", request.method, request.rel_url.raw_path, status, cause)
    return web.json_response({"error": cause}, status=status)


async def read_body(request: web.Request, most: int) -> bytes:
    """Refuses before it reads, where the request says how large it is."""
    refusal = Refusal(413, f"the body is over the limit of {most >> 20} MiB")
    if (request.content_length or 0) > most:
        raise refusal
    try:
        return await request.clone(client_max_size=most + 1).read()
    except web.HTTPRequestEntityTooLarge:
        raise refusal from None
