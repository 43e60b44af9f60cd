"""How every route reads a body and says no."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from tempfile import SpooledTemporaryFile

import sqlalchemy as sa
from aiohttp import web
from aiohttp.typedefs import Handler

from flakewarden.bot.server.disk import cause_of
from flakewarden.checks.bodies.body import Chunks, chunks_of
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.jobs import runner_api
from flakewarden.handlers.jobs.handler import Ended
from flakewarden.handlers.ports.github import GitHubError, Unavailable

log = logging.getLogger(__name__)

_KEPT_IN_MEMORY = 2**18


class HttpRefusal(Exception):
    """An error that is answered with this status, and with its cause as JSON."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


_STATUSES: dict[type[Exception], int] = {
    runner_api.NoSuchJob: 404,
    runner_api.NotYours: 403,
    Ended: 409,
    BadInput: 400,
    Unavailable: 503,
    GitHubError: 502,
}


@web.middleware
async def refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Turns each expected error into a status and a JSON body."""
    try:
        return await handler(request)
    except HttpRefusal as error:
        status, cause = error.status, str(error)
    except (BadInput, GitHubError) as error:
        status = next(code for kind, code in _STATUSES.items() if isinstance(error, kind))
        cause = str(error)
    except (sa.exc.OperationalError, sa.exc.InternalError, sa.exc.TimeoutError) as error:
        status, cause = 503, cause_of(error)
        log.exception(cause)
    except web.HTTPClientError as error:
        status, cause = error.status, f"{error.reason}: {request.method} {request.path[:200]}"
    log.info("%s %s refused with %s: %r", request.method, request.rel_url.raw_path, status, cause)
    return web.json_response({"error": cause}, status=status)


def number_in(parameters: Mapping[str, str], name: str) -> int:
    """A parameter as a number; 0 if it is not given."""
    text = parameters.get(name, "").strip().removeprefix("#") or "0"
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise BadInput(f"{name} should be a number")
    return int(text)


@asynccontextmanager
async def received(request: web.Request, most: int) -> AsyncIterator[Chunks]:
    """The body as it was sent. A large one waits on disk, since any number may come at once."""
    refusal = HttpRefusal(413, f"the body is over the limit of {most >> 20} MiB")
    if (request.content_length or 0) > most:
        raise refusal
    with SpooledTemporaryFile(_KEPT_IN_MEMORY) as file:
        async for chunk in request.content.iter_any():
            if file.tell() + len(chunk) > most:
                raise refusal
            try:
                file.write(chunk)
            except OSError as error:
                raise HttpRefusal(503, f"the App cannot keep the body: {error.strerror}") from error
        yield partial(chunks_of, file)
