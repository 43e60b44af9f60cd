"""The two calls that trade a one-time code for credentials, and so carry no token."""

import json
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from yarl import URL

from flakewarden.bot.github.registry import Registration, registration_from
from flakewarden.bot.github.transport import NoReply, ReplyTooLarge, Transport
from flakewarden.handlers.ports.github import Refused, Unavailable

TIMEOUT = 20
_MAX_REPLY_BYTES = 2**20


@dataclass(frozen=True)
class NewApp:
    """An App that has just been registered, with its credentials."""

    registration: Registration
    credentials: Mapping[str, str] = field(repr=False)  # under the names of our settings


def convert_manifest(code: str, *, api_url: str, web_url: str) -> NewApp:
    with closing(Transport(TIMEOUT)) as transport:
        app = _post(transport, f"{api_url}/app-manifests/{quote(code, safe='')}/conversions", {})
    credentials = {
        "app_id": str(app["id"]),
        "private_key": app["pem"],
        "webhook_secret": app["webhook_secret"] or "",
        "client_id": app["client_id"],
        "client_secret": app["client_secret"],
    }
    return NewApp(registration_from(app, web_url), credentials)


def user_token(transport: Transport, web_url: str, form: Mapping[str, str]) -> str:
    answer = _post(transport, f"{web_url}/login/oauth/access_token", form)
    if "access_token" not in answer:  # GitHub says no with a 200
        raise Refused(f"GitHub refused the sign-in: {answer.get('error')}", 400)
    return str(answer["access_token"])


def _post(transport: Transport, address: str, form: Mapping[str, str]) -> Any:
    """Posts a form and returns the JSON reply. No error names the path, which may hold the code."""
    url = URL(address, encoded=True)
    headers = {
        "accept": "application/json",
        "content-type": "application/x-www-form-urlencoded",
        "user-agent": "flakewarden",
    }
    try:
        reply = transport.send("POST", url, headers, urlencode(form).encode(), _MAX_REPLY_BYTES)
        if reply.status in (200, 201):
            return json.loads(reply.body)
    except NoReply as error:
        raise Unavailable(str(error)) from None
    except (ReplyTooLarge, ValueError):
        raise Unavailable(f"{url.host} does not answer in JSON; is its address right?") from None
    if reply.status >= 500 or reply.status == 429:
        raise Unavailable(f"{url.host} answered {reply.status}")
    raise Refused(
        f"{url.host} answered {reply.status} to that code, which works once", reply.status
    )
