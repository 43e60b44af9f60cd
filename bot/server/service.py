"""The App's parts, opened and closed together."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Literal, ParamSpec, TypeVar

from aiohttp import web
from filelock import FileLock, Timeout

from bot.engine import Engine, Jobs, Timer
from bot.github import GitHubApp
from bot.github.oidc import Verifier
from bot.ledger import Ledger
from bot.ledger.database import connect
from bot.server.repair import Repair
from bot.settings import Settings
from checks.errors import BadInput
from handlers.events import Event
from handlers.github import Unavailable
from handlers.routing import Router

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_TIMER = Timer()
_STORE_WITHIN = 8  # seconds; GitHub waits for ten


@dataclass(frozen=True, kw_only=True)
class Service:
    settings: Settings
    ledger: Ledger
    router: Router
    engine: Engine
    oidc: Verifier
    # Apart, so that a slow upload cannot keep a webhook waiting.
    storing: ThreadPoolExecutor
    working: ThreadPoolExecutor

    async def enqueue(self, event: Event, key: str | None = None) -> None:
        stored = asyncio.wrap_future(self.storing.submit(self.engine.enqueue, event, key))
        try:
            await asyncio.wait_for(stored, _STORE_WITHIN)
        except TimeoutError:
            raise Unavailable("the queue's database does not answer") from None

    async def call(
        self,
        blocking: Callable[_Arguments, _Result],
        *arguments: _Arguments.args,
        **options: _Arguments.kwargs,
    ) -> _Result:
        work = partial(blocking, *arguments, **options)
        return await asyncio.wrap_future(self.working.submit(work))


SERVICE = web.AppKey("service", Service)


@contextmanager
def open_service(
    settings: Settings,
    *,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    timer: Timer | Literal[False] = _TIMER,
    wait: Callable[[float], None] = time.sleep,
) -> Iterator[Service]:
    """`clock`, `timer` and `wait` let the demo and the tests pass the time themselves."""
    settings.require_credentials()
    with ExitStack() as stack:
        github = stack.enter_context(
            GitHubApp(
                app_id=settings.app_id,
                private_key=settings.key(),
                api_url=settings.github_api_url,
                wait=wait,
            )
        )
        oidc = Verifier(issuer=settings.oidc_issuer, audience=settings.public_url.rstrip("/"))
        ledger = stack.enter_context(closing(Ledger(settings.store_url("ledger"))))
        queue = connect(settings.store_url("queue"), queue=True)
        if queue.name == "sqlite":
            stack.enter_context(_only_server(settings))
        router = Router(github, ledger, clock, settings.public_url)
        repair = Repair(github, ledger, Jobs(queue), clock)
        engine = Engine(
            queue, handle=router.handle, due=router.due, repair=repair, timer=timer or None
        )
        yield Service(
            settings=settings,
            ledger=ledger,
            router=router,
            engine=stack.enter_context(engine),
            oidc=oidc,
            storing=stack.enter_context(ThreadPoolExecutor(4, "store")),
            working=stack.enter_context(ThreadPoolExecutor(4, "request")),
        )


@contextmanager
def _only_server(settings: Settings) -> Iterator[None]:
    """A second process would take the first one's running jobs for abandoned ones."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(settings.data_dir / "serve.lock", thread_local=False).acquire(timeout=0)
    except Timeout:
        raise BadInput(f"another `flakewarden serve` is using {settings.data_dir}") from None
    with lock:
        yield
