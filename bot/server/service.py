"""The App's parts, opened and closed together."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Literal

from aiohttp import web
from filelock import FileLock, Timeout

from flakewarden.bot.github import GitHubApp
from flakewarden.bot.github.oidc import Verifier
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.ledger.servers import SERVE_LOCK
from flakewarden.bot.queue import Engine, Queue, Timer
from flakewarden.bot.queue.replicas import repeating
from flakewarden.bot.server.courier import Courier
from flakewarden.bot.server.disk import Disk
from flakewarden.bot.server.publicity import Publicity
from flakewarden.bot.server.receivers import read_receivers
from flakewarden.bot.server.repair import Repair
from flakewarden.bot.server.threads import Threads
from flakewarden.bot.settings import Settings
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.events import Event
from flakewarden.handlers.ports.github import Unavailable
from flakewarden.handlers.routing import Router

_TIMER = Timer()
_PATIENCE = 3  # seconds that a receipt waits for GitHub
_STORE_WITHIN = 8  # seconds; GitHub waits for ten


@dataclass(frozen=True, kw_only=True)
class Service:
    """What a request's handler works with."""

    settings: Settings
    github: GitHubApp
    ledger: Ledger
    router: Router
    engine: Engine
    oidc: Verifier
    publicity: Publicity
    courier: Courier
    disk: Disk
    probing: Threads
    queueing: Threads  # for events and doubts
    for_webhooks: Threads  # that are large
    storing: Threads  # for uploads
    storing_large: Threads
    answering: Threads  # for receipts
    for_runners: Threads
    reading: Threads  # for pages, the API's reads and signing in

    async def enqueue(self, event: Event, key: str | None = None) -> None:
        await stored_in_time(self.queueing.call(self.engine.enqueue, event, key))

    async def note_private(self, repository: int) -> None:
        """Notes that a repository is private. Its every payload says so, and few are news."""
        if not self.publicity.has_just_heard(repository):
            await self.queueing.call(self.publicity.note_private, repository)


async def stored_in_time(storing: Awaitable[object]) -> None:
    """Awaits a write, or raises Unavailable before GitHub would give up on the answer."""
    try:
        async with asyncio.timeout(_STORE_WITHIN):
            await storing
    except TimeoutError:
        raise Unavailable("the queue's database does not answer") from None


SERVICE = web.AppKey("service", Service)


@contextmanager
def open_service(
    settings: Settings,
    *,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    timer: Timer | Literal[False] = _TIMER,
    wait: Callable[[float], None] = time.sleep,
    patience: float = _PATIENCE,
) -> Iterator[Service]:
    """Opens the App. The options let the demo and the tests pass the time themselves."""
    settings.require_credentials()
    receivers = read_receivers(settings)
    with ExitStack() as stack:
        github = stack.enter_context(
            GitHubApp(
                app_id=settings.app_id,
                private_key=settings.key(),
                api_url=settings.github_api_url,
                wait=wait,
            )
        )
        ledger = stack.enter_context(closing(Ledger(settings.store_url("ledger"))))
        oidc = Verifier(
            issuer=settings.oidc_issuer,
            audience=settings.public_url.rstrip("/"),
            kept=ledger.issuer_keys(settings.oidc_issuer),
            keep=partial(ledger.keep_issuer_keys, settings.oidc_issuer),
        )
        oidc.refresh_soon()
        queue = connect(settings.store_url("queue"), queue=True)
        if queue.name == "sqlite":
            stack.enter_context(_only_server(settings))
        router = Router(github, ledger, clock, settings.public_url)
        repair = Repair(github, ledger, Queue(queue), clock)
        engine = Engine(
            queue,
            handle=router.handle,
            summon=router.summon,
            due=router.due,
            put_off=router.put_off,
            repair=repair,
            timer=timer or None,
        )

        publicity = Publicity(github, ledger, clock)
        courier = Courier(ledger, receivers, publicity, clock, settings.public_url)
        if timer:
            stack.enter_context(repeating(courier.deliver, "sending notices", timer.notices_every))

        def threads(count: int, name: str, patience: float) -> Threads:
            return stack.enter_context(Threads(count, name, patience=patience))

        yield Service(
            settings=settings,
            github=github,
            ledger=ledger,
            router=router,
            disk=Disk([ledger.engine, queue]),
            engine=stack.enter_context(engine),
            oidc=oidc,
            publicity=publicity,
            courier=courier,
            probing=threads(1, "probe", 0),
            queueing=threads(4, "queue", 0),
            for_webhooks=threads(2, "webhook", 0),
            storing=threads(4, "store", 0),
            storing_large=threads(1, "store large", 0),
            answering=threads(8, "receipt", patience),
            for_runners=threads(2, "runner", 8 * patience),
            reading=threads(2, "read", 4 * patience),
        )


@contextmanager
def _only_server(settings: Settings) -> Iterator[None]:
    """Locks out a second process, which would take our running events for abandoned ones."""
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(settings.data_dir / SERVE_LOCK, thread_local=False).acquire(timeout=0)
    except Timeout:
        raise BadInput(f"another `flakewarden serve` is using {settings.data_dir}") from None
    with lock:
        yield
