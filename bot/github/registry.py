"""What GitHub has on record about the App itself, and about who requires its check."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from flakewarden.bot.github.app import Delivery, GitHubApp
from flakewarden.bot.github.source import REPO, named
from flakewarden.handlers.ports.github import CHECK_NAME, Refused, Repository


@dataclass(frozen=True, kw_only=True)
class Registration:
    """The App's name, links, permissions and events, as registered."""

    id: int
    name: str
    settings_url: str
    install_url: str
    permissions: Mapping[str, str]
    events: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Installation:
    id: int
    account: str
    of_organisation: bool
    settings_url: str
    permissions: Mapping[str, str]
    events: frozenset[str]
    suspended: bool


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """One rule that requires the check."""

    rule: str  # as a sentence would begin with it
    url: str  # of its settings
    app: int | None  # the only source that it accepts
    is_ruleset: bool


@dataclass(frozen=True)
class BranchRules:
    requirements: list[Requirement]
    unseen: list[str]  # why some rules could not be read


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
                of_organisation=item["target_type"] == "Organization",
                settings_url=item["html_url"],
                permissions=item["permissions"],
                events=frozenset(item["events"]),
                suspended=bool(item["suspended_at"]),
            )
            for item in self._api.pages("/app/installations", {})
        ]

    def branch_rules(self, repository: Repository) -> BranchRules:
        """What requires the check on the default branch."""
        rules, api = BranchRules([], []), self._as(repository.installation)
        where = named(repository.name) | {"branch": repository.default_branch}
        try:
            for rule in api.pages(REPO + "/rules/branches/{branch}", where):
                rules.requirements.extend(_in_ruleset(rule, repository))
        except Refused as error:
            rules.unseen.append(str(error))
        try:  # `.../protection` would take the administration permission
            _add_protection(rules, api.get(REPO + "/branches/{branch}", where), repository)
        except Refused as error:
            rules.unseen.append(str(error))
        return rules


def _in_ruleset(rule: Any, repository: Repository) -> Iterator[Requirement]:
    if rule["type"] != "required_status_checks":
        return
    for check in rule.get("parameters", {}).get("required_status_checks", ()):
        if check["context"] == CHECK_NAME:
            yield Requirement(
                rule=f"A ruleset of {rule.get('ruleset_source', repository.name)}",
                url=f"{repository.url}/rules/{rule.get('ruleset_id', '')}",
                app=_source(check.get("integration_id")),
                is_ruleset=True,
            )


def _add_protection(rules: BranchRules, branch: Any, repository: Repository) -> None:
    protection = branch.get("protection") or {}
    required = protection.get("required_status_checks") or {}
    if required.get("enforcement_level") == "off":
        return
    sources = [one["app_id"] for one in required.get("checks", ()) if one["context"] == CHECK_NAME]
    if not sources and CHECK_NAME in required.get("contexts", ()):
        rules.unseen.append("GitHub does not say from which source the protection rule takes it")
    elif branch.get("protected") and not protection:
        rules.unseen.append("GitHub does not show the protection rule")
    url = f"{repository.url}/settings/branches"
    rules.requirements.extend(
        Requirement(rule="The protection rule", url=url, app=_source(app), is_ruleset=False)
        for app in sources
    )


def _source(app: int | None) -> int | None:
    return app if app and app > 0 else None  # -1 is "any source"


def registration_from(app: Any, web_url: str) -> Registration:
    owner = app["owner"]
    account = f"/organizations/{owner['login']}" if owner.get("type") == "Organization" else ""
    return Registration(
        id=app["id"],
        name=app["name"],
        settings_url=f"{web_url}{account}/settings/apps/{app['slug']}",
        install_url=f"{app['html_url']}/installations/new",
        permissions=app["permissions"],
        events=frozenset(app["events"]),
    )
