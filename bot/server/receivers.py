"""The receivers of notices that the operator has set, reached through Apprise."""

import logging
import re
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import TypeAdapter, field_validator

from flakewarden.bot.settings import PREFIX, Settings
from flakewarden.checks.errors import BadInput
from flakewarden.checks.gate.policy.model import Table
from flakewarden.checks.notices.routes import Route
from flakewarden.checks.text.documents import decode
from flakewarden.checks.text.toml import line_of, read_toml
from flakewarden.handlers.digests import digest
from flakewarden.handlers.views.messages import Message

# "unanswered" may have arrived.
Outcome = Literal["sent", "failed", "unanswered"]

_BETWEEN = re.compile(r"[,;](?=\s|$|\w+://)")
_MAX_BYTES = 1_000_000
# Well above the time to connect, which tells a slow receiver from one that is down.
_ANSWER_WITHIN = 20
_NOT_A_URL = "is no address that Apprise knows, such as slack://, mailtos:// or jsons://"


class _File(Table):
    route: tuple[Route, ...] = ()

    @field_validator("route", mode="before")
    @classmethod
    def _are_tables(cls, routes: Any) -> Any:
        if not (isinstance(routes, list) and all(isinstance(one, dict) for one in routes)):
            # The usual message would show it, secret and all.
            raise ValueError("is a list of tables: each receiver goes under a line [[route]]")
        return routes


@dataclass(frozen=True)
class Receiver:
    """One address, with every route that leads to it."""

    id: str
    name: str  # for the log: where it was set, since any part of an address may be its secret
    routes: list[Route]
    service: Any

    def send(self, message: Message) -> Outcome:
        from apprise import Apprise, NotifyFormat

        began = time.monotonic()
        # Declared as text, it is escaped for each service that reads Markdown or HTML.
        if Apprise(self.service).notify(message.body, message.title, body_format=NotifyFormat.TEXT):
            return "sent"
        is_slow = time.monotonic() - began >= self.service.socket_read_timeout
        return "unanswered" if is_slow else "failed"


def read_receivers(settings: Settings) -> list[Receiver]:
    """Raises BadInput, which never repeats an address."""
    routes: dict[str, list[Route]] = defaultdict(list)
    names: dict[str, str] = {}
    for name, route in _routes(settings):
        routes[url := route.url.get_secret_value()].append(route)
        names.setdefault(url, name)
    return [Receiver(digest(url), at, routes[url], _service(at, url)) for url, at in names.items()]


def _routes(settings: Settings) -> list[tuple[str, Route]]:
    """Each route, with where it was set."""
    urls = (
        _BETWEEN.sub(" ", settings.notice_url.get_secret_value()).split()
        if settings.notice_url
        else []
    )
    found = [
        (f"address {at} of {PREFIX}NOTICE_URL", Route.model_validate({"url": url}))
        for at, url in enumerate(urls, 1)
    ]
    if path := settings.notices_file:
        try:
            text = decode(str(path), path.expanduser().read_bytes(), "utf-8-sig", _MAX_BYTES)
        except OSError as error:
            raise BadInput(f"cannot read {path}: {error.strerror}") from None
        for at, route in enumerate(read_toml(str(path), text, TypeAdapter(_File)).route):
            found.append(
                (f"the url on line {line_of(text, ('route', at, 'url'))} of {path}", route)
            )
    return found


def _service(name: str, url: str) -> Any:
    from apprise import Apprise, AppriseAsset  # slow to load, and most servers have no receiver

    logging.getLogger("apprise").setLevel(logging.CRITICAL)  # it logs parts of addresses
    asset = AppriseAsset(app_id="Flakewarden", image_url_mask="", image_url_logo="")
    if (service := Apprise.instantiate(url, asset=asset)) is None:
        raise BadInput(f"{name} {_NOT_A_URL}")
    if service.socket_read_timeout == type(service).socket_read_timeout:
        service.socket_read_timeout = _ANSWER_WITHIN
    return service
