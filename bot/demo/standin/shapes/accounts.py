"""People, the App, installations, repositories, and the envelope of every event."""

import zlib
from datetime import UTC, datetime
from typing import Any

from flakewarden.bot.demo.standin.records import Installation, Json
from flakewarden.bot.demo.standin.site import Site
from flakewarden.bot.demo.standin.state import State

# Fields that the API's description requires and no reader of ours uses.
_USER_LINKS = """avatar events followers following gists organizations received_events repos
    starred subscriptions"""
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare
    contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks
    issue_comment issue_events issues keys labels languages merges milestones notifications pulls
    releases ssh stargazers statuses subscribers subscription svn tags teams trees"""
_REPOSITORY_FILLER: list[tuple[Any, str]] = [
    (None, "description homepage language license mirror_url"),
    (False, "disabled has_discussions has_downloads has_pages has_projects has_wiki"),
    (0, "forks forks_count network_count open_issues open_issues_count size"),
    (0, "stargazers_count subscribers_count watchers watchers_count"),
]


def stamp(at: datetime | None) -> str | None:
    return None if at is None else at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def dates(at: datetime) -> Json:
    return {"created_at": stamp(at), "updated_at": stamp(at)}


def node(number: int) -> Json:
    return {"id": number, "node_id": f"N_{number}"}


def links(url: str, names: str) -> Json:
    return {"url": url} | {f"{name}_url": f"{url}/{name}" for name in names.split()}


def user_id(login: str) -> int:
    return zlib.crc32(login.lower().encode())


def user(site: Site, login: str) -> Json:
    kind = "Organization" if login in {*site.installations, *site.organisations} else "User"
    return {
        **node(user_id(login)),
        **links(f"{site.url}/users/{login}", _USER_LINKS),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else kind,
        "html_url": f"{site.web_url}/{login}",
        "gravatar_id": "",
        "site_admin": False,
    }


def app(site: Site) -> Json:
    return {
        **node(site.app_id),
        **dates(datetime(2026, 1, 1, tzinfo=UTC)),
        "slug": site.slug,
        "name": site.slug,
        "client_id": site.client_id,
        "owner": user(site, site.owner),
        "description": None,
        "external_url": site.web_url,
        "html_url": f"{site.web_url}/apps/{site.slug}",
        "permissions": dict(site.permissions),
        "events": list(site.events),
    }


def via_app(site: Site, login: str) -> Json:
    return {"performed_via_github_app": app(site) if login == site.bot else None}


def installation(site: Site, it: Installation) -> Json:
    return {
        **dates(it.at),
        "id": it.id,
        "app_id": site.app_id,
        "app_slug": site.slug,
        "account": user(site, it.owner),
        "target_id": user_id(it.owner),
        "target_type": "Organization",
        "repository_selection": "selected",
        "access_tokens_url": f"{site.url}/app/installations/{it.id}/access_tokens",
        "repositories_url": f"{site.url}/installation/repositories",
        "html_url": f"{site.web_url}/settings/installations/{it.id}",
        "permissions": dict(site.permissions if it.accepted is None else it.accepted),
        "events": list(site.events),
        "single_file_name": None,
        "suspended_at": stamp(it.at) if it.suspended else None,
        "suspended_by": None,
    }


def repository_name(repo: State) -> Json:
    name = repo.name.partition("/")[2]
    return {**node(repo.id), "name": name, "full_name": repo.name, "private": repo.private}


def repository(repo: State, fork: str | None = None) -> Json:
    """The repository, or the fork of it that this owner has."""
    site, names = repo.site, repository_name(repo)
    if fork:
        full_name = f"{fork}/{names['name']}"
        names |= {**node(user_id(full_name)), "full_name": full_name}
    page = f"{site.web_url}/{names['full_name']}"
    return {
        **names,
        **{name: value for value, keys in _REPOSITORY_FILLER for name in keys.split()},
        **links(f"{site.url}/repos/{names['full_name']}", _REPOSITORY_LINKS),
        **dates(repo.at),
        "owner": user(site, fork or repo.owner),
        "fork": fork is not None,
        "html_url": page,
        "clone_url": f"{page}.git",
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "archived": repo.archived,
        "has_issues": repo.has_issues,
        "pushed_at": stamp(repo.at),
        "topics": [],
    }


def envelope(repo: State, sender: str) -> Json:
    return {"repository": repository(repo), "sender": user(repo.site, sender)}


def emit(repo: State, event: str, sender: str, **fields: Any) -> None:
    if repo.installation:
        payload = {**envelope(repo, sender), "installation": node(repo.installation.id)}
        repo.site.emit(event, payload | fields)
