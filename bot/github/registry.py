"""What GitHub has on record about the App itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from flakewarden.bot.github.app import Delivery, GitHubApp
from flakewarden.handlers.ports.github import Refused

__all__ = ["Delivery", "Installation", "Registration", "RegistrationClient", "registration_from"]


@dataclass(frozen=True, kw_only=True)
class Registration:
    """The App's name, links, permissions and events, as registered."""

    name: str
    settings_url: str
    install_url: str
    permissions: Mapping[str, str]
    events: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Installation:
    id: int
    account: str
    settings_url: str
    permissions: Mapping[str, str]
    events: frozenset[str]
    suspended: bool


class RegistrationClient(GitHubApp):
    """The App's client, with the calls that read its own registration and installations."""

    def registration(self, web_url: str) -> Registration:
        return registration_from(self._api.get("/app", {}), web_url)

    def webhook_url(self) -> str:
        """The address that GitHub sends webhooks to. Empty if the App has no webhook."""
        try:
            return str(self._api.get("/app/hook/config", {}).get("url") or "")
        except Refused as error:
            if error.status != 404:
                raise
            return ""

    def latest_delivery(self) -> Delivery | None:
        """The newest delivery, but not the ping that GitHub sends during registration."""
        sent = self.deliveries(datetime.min.replace(tzinfo=UTC))
        return next((one for one in sent if one.event != "ping"), None)

    def installations(self) -> list[Installation]:
        return [
            Installation(
                id=item["id"],
                # An enterprise has a slug in place of a login.
                account=item["account"].get("login") or item["account"]["slug"],
                settings_url=item["html_url"],
                permissions=item["permissions"],
                events=frozenset(item["events"]),
                suspended=bool(item["suspended_at"]),
            )
            for item in self._api.pages("/app/installations", {})
        ]


def registration_from(app: Any, web_url: str) -> Registration:
    owner = app["owner"]
    account = f"/organizations/{owner['login']}" if owner.get("type") == "Organization" else ""
    return Registration(
        name=app["name"],
        settings_url=f"{web_url}{account}/settings/apps/{app['slug']}",
        install_url=f"{app['html_url']}/installations/new",
        permissions=app["permissions"],
        events=frozenset(app["events"]),
    )
