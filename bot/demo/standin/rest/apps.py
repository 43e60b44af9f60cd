"""The App, its installations and tokens, and what it may know of a repository."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus

from flakewarden.bot.demo.standin.credentials import Grant
from flakewarden.bot.demo.standin.records import Installation, Json, Refusal
from flakewarden.bot.demo.standin.repo import Repo
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Reply, Routes
from flakewarden.bot.demo.standin.shapes import accounts
from flakewarden.bot.demo.standin.webhooks import Try

routes = Routes()
_BASE_ROLES = {"maintain": "write", "triage": "read"}
_DELIVERIES_KEPT = timedelta(days=3)
_WRITING = ("write", "maintain", "admin")


def _installation(call: Call) -> Installation:
    installation = call.installation(int(call["id"]))
    if installation is None:
        raise Refusal(404, "Not Found")
    return installation


def _repositories(call: Call) -> list[Repo]:
    return list(dict.fromkeys(call.names.values()))


@routes.add("GET", "/app", "app")
def get_app(call: Call) -> Json:
    return accounts.app(call.site)


@routes.add("GET", "/app/hook/deliveries", "app")
def list_deliveries(call: Call) -> list[Json]:
    """Lists the webhook deliveries, newest first and paged by a cursor."""
    size = min(int(call.query.get("per_page", 30)), 100)
    end = int(call.query.get("cursor", len(call.site.tries)))
    page = call.site.tries[max(end - size, 0) : end]
    if end > size:
        link = f"{call.site.url}{call.path}?per_page={size}&cursor={end - size}"
        call.reply_headers["Link"] = f'<{link}>; rel="next"'
    return [_delivery(one) for one in reversed(page)]


@routes.add("POST", "/app/hook/deliveries/{id}/attempts", "app")
def redeliver(call: Call) -> Reply:
    found = next((one for one in call.site.tries if one.id == int(call["id"])), None)
    if found is None or call.site.clock() - found.at > _DELIVERIES_KEPT:
        raise Refusal(422, "Validation Failed")
    call.site.pending.append(found.delivery)
    return Reply(202, {})


def _delivery(one: Try) -> Json:
    payload = one.delivery.payload
    return {
        "id": one.id,
        "guid": one.delivery.guid,
        "delivered_at": accounts.stamp(one.at),
        "redelivery": one.again,
        "duration": 0.1,
        "status": HTTPStatus(one.status).phrase if one.status else "timed out",
        "status_code": one.status or 0,
        "event": one.delivery.event,
        "action": payload.get("action"),
        "installation_id": payload.get("installation", {}).get("id"),
        "repository_id": payload.get("repository", {}).get("id"),
    }


@routes.add("GET", "/app/installations", "app")
def list_installations(call: Call) -> list[Json]:
    installations = list(call.site.installations.values())
    return [accounts.installation(call.site, it) for it in call.page(installations)]


@routes.add("GET", "/app/installations/{id}", "app")
def get_installation(call: Call) -> Json:
    return accounts.installation(call.site, _installation(call))


@routes.add("GET", REPO + "/installation", "app")
def find_installation(call: Call) -> Json:
    repo = call.named()
    if repo is None or not repo.installed:
        raise Refusal(404, "Not Found")
    return accounts.installation(call.site, call.site.installations[repo.owner])


@routes.add("POST", "/app/installations/{id}/access_tokens", "app")
def create_token(call: Call) -> Reply:
    installation, granted = _installation(call), call.site.permissions
    if installation.suspended:
        raise Refusal(403, "This installation has been suspended")
    permissions = call.body.get("permissions") or granted
    if any(granted.get(name) not in (level, "write") for name, level in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    reached = {it.id: it.name for it in _repositories(call) if it.installation is installation}
    ids = {name.partition("/")[2]: number for number, name in reached.items()}
    chosen = {ids.get(name, 0) for name in call.body.get("repositories", [])}
    chosen.update(call.body.get("repository_ids", []))
    if chosen - reached.keys():
        raise Refusal(422, "A repository does not exist, or the installation cannot reach it.")
    grant = Grant(installation.id, {"metadata": "read", **permissions}, chosen or None)
    token = call.site.credentials.issue_token(grant)
    expires = accounts.stamp(datetime.fromtimestamp(grant.expires, UTC))
    return Reply(201, {"token": token, "expires_at": expires, "permissions": grant.permissions})


@routes.add("GET", "/installation/repositories", "installation")
def list_repositories(call: Call) -> Json:
    reached = [repo for repo in _repositories(call) if call.reaches(repo)]
    shapes = [accounts.repository(repo) for repo in call.page(reached)]
    return {"total_count": len(reached), "repositories": shapes}


@routes.add("GET", REPO, "metadata")
def get_repository(call: Call) -> Json:
    return accounts.repository(call.repo)


@routes.add("GET", REPO + "/collaborators", "metadata")
def list_collaborators(call: Call) -> list[Json]:
    return [
        {
            **accounts.user(call.site, login),
            "role_name": role,
            "permissions": {"pull": True, "push": role in _WRITING, "admin": role == "admin"},
        }
        for login, role in call.page(list(call.repo.collaborators.items()))
    ]


@routes.add("GET", REPO + "/collaborators/{login}/permission", "metadata")
def get_permission(call: Call) -> Json:
    role = call.repo.role(call["login"])
    name = "" if role == "none" else role
    user = {**accounts.user(call.site, call["login"]), "role_name": name}
    return {"permission": _BASE_ROLES.get(role, role), "role_name": name, "user": user}
