"""The real App and the GitHub stand-in, both on loopback, under a clock that the caller moves."""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml
from aiohttp import web

from flakewarden.bot.demo.standin import Delivery, StandIn
from flakewarden.bot.server.app import SERVER_OPTIONS, build
from flakewarden.bot.server.service import Service, open_service
from flakewarden.bot.settings import Settings
from flakewarden.bot.shipped import shipped

Order = Callable[[list[Delivery]], Iterable[Delivery]]

START = datetime(2027, 1, 4, 9, tzinfo=UTC)  # a Monday


class Clock:
    """Stands still until `now` is set."""

    def __init__(self, start: datetime = START) -> None:
        self.now = start

    def __call__(self) -> datetime:
        return self.now


class EventsFailed(Exception):
    """The App has settled with failed events in its queue."""


class Stage:
    """The running App and its GitHub."""

    def __init__(self, hub: StandIn, service: Service, clock: Clock) -> None:
        self.hub = hub
        self.service = service
        self.clock = clock
        self.url = service.settings.public_url

    def settle(self, order: Order | None = None, *, strict: bool = True) -> None:
        """Delivers webhooks until the App has nothing left to do. That takes it a second."""
        self.clock.now += timedelta(seconds=1)
        while True:
            self.hub.deliver(order)
            self.service.engine.drain()
            if not self.hub.pending:
                break
        self.clock.now += timedelta(seconds=1)
        if strict and (failures := self.service.engine.failures()):
            raise EventsFailed("\n".join(failures.values()))

    def advance(self, time: timedelta, order: Order | None = None) -> None:
        self.clock.now += time
        self.service.engine.tick()
        self.settle(order)
        self.service.courier.deliver()


def stand_in(folder: Path, clock: Callable[[], datetime]) -> StandIn:
    """A GitHub stand-in that grants what app.yml asks for, and nothing else."""
    manifest = yaml.safe_load(shipped("app.yml"))
    folder.mkdir(parents=True)
    permissions, events = manifest["default_permissions"], manifest["default_events"]
    return StandIn(folder, permissions=permissions, events=events, clock=clock)


def settings_for(hub: StandIn, url: str, data: Path) -> dict[str, str]:
    return {
        "app_id": str(hub.app_id),
        "private_key": hub.private_key,
        "webhook_secret": hub.webhook_secret,
        "public_url": url,
        "data_dir": str(data),
        "github_api_url": hub.url,
        "oidc_issuer": hub.oidc_issuer,
    }


@contextmanager
def open_stage(folder: Path, *, start: datetime = START, **more: str) -> Iterator[Stage]:
    """Starts the stand-in and the App, with `more` as further settings."""
    clock = Clock(start)
    with ExitStack() as stack:
        hub = stack.enter_context(stand_in(folder / "github", clock))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        hub.webhook_url = f"{url}/webhook"
        # Every field is given, so that none comes from an operator's environment or .env.
        unset: dict[str, Any] = {
            name: field.default for name, field in Settings.model_fields.items()
        }
        given: dict[str, Any] = unset | settings_for(hub, url, folder / "app") | more
        settings = Settings(**given)
        # Its GitHub may be slow only because the machine is busy, which must change no story.
        service = open_service(
            settings, clock=clock, timer=False, wait=lambda seconds: None, patience=60
        )
        stage = Stage(hub, stack.enter_context(service), clock)
        stack.enter_context(_serving(build(stage.service), listener))
        yield stage


@contextmanager
def _serving(app: web.Application, listener: socket.socket) -> Iterator[None]:
    options: dict[str, Any] = SERVER_OPTIONS
    loop, runner = asyncio.new_event_loop(), web.AppRunner(app, **options)
    thread = threading.Thread(target=loop.run_forever, name="app", daemon=True)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(runner.setup(), loop).result()
        asyncio.run_coroutine_threadsafe(web.SockSite(runner, listener).start(), loop).result()
        yield
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
