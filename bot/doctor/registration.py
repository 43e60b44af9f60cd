"""The App and each of its installations, held against app.yml."""

from collections.abc import Iterator, Mapping
from typing import Any

from flakewarden.bot.doctor.findings import Remark, ok, problem, warning
from flakewarden.bot.github import Delivery
from flakewarden.bot.github.registry import Installation, Registration

_LEVELS = {"read": 1, "write": 2, "admin": 3}
# GitHub sends these to every App that may write checks, and need not list them.
_WITH_CHECKS = {"check_run", "check_suite"}
_QUEUE = "a queued pull request gets no check and waits until the merge queue ejects it"

_WITHOUT_PERMISSION = {
    "actions": "no reproduction can start, and the results of forks may go unread",
    "checks": "it cannot post the check",
    "contents": "it cannot open the pull requests that change leases, and may not read the policy",
    "issues": "it cannot answer commands or keep expiry issues",
    "members": "a team that owns a test is not notified",
    "merge_queues": f"no merge_group event arrives: {_QUEUE}",
    "metadata": "it cannot tell who has write access",
    "pull_requests": "it cannot open the pull requests that change leases, and may judge none",
    "statuses": "a ruleset cannot name it as the only source of the check",
}
_WORKS_WITHOUT = {"members", "statuses"}
_WITHOUT_EVENT = {
    "check_run": "the check's Re-run button does nothing",
    "check_suite": "re-running all checks does nothing",
    "issue_comment": "/flake commands go unanswered",
    "issues": "an expiry issue that someone closes is not reopened at once",
    "merge_group": _QUEUE,
    "pull_request": "pull requests get no check when they change",
    "pull_request_review": "an approving review does not update the check",
    "push": "branches get no check when they move",
    "repository": "it misses a repository being renamed or made private",
    "workflow_run": "the check does not see CI end, and the results of forks come late",
}


def examine_app(app: Registration, manifest: Mapping[str, Any]) -> list[Remark]:
    wanted, page = manifest["default_permissions"], f"{app.settings_url}/permissions"
    found = [
        (warning if name in _WORKS_WITHOUT else problem)(
            "permission-missing",
            f"The App lacks `{name}: {level}`, so {_without(_WITHOUT_PERMISSION, name)}.",
            f"Grant it at {page}. The owner of each installation must then accept it.",
        )
        for name, level in _lacking(app.permissions, wanted)
    ]
    found += [
        problem(
            "event-missing",
            f"The App does not subscribe to `{name}`, so {_without(_WITHOUT_EVENT, name)}.",
            f"Tick it under 'Subscribe to events' at {page}.",
        )
        for name in manifest["default_events"]
        if name not in _heard(app)
    ]
    if spare := [f"`{name}: {level}`" for name, level in _lacking(wanted, app.permissions)]:
        message = f"The App holds more than it uses: {', '.join(spare)}."
        found.append(warning("permission-unused", message, f"Match app.yml at {page}."))
    return found or [ok("registration", "Its permissions and events are those of app.yml.")]


def examine_webhook(app: Registration, webhook_url: str, public_url: str) -> Remark:
    ours = f"{public_url}/webhook"
    if webhook_url == ours:
        return ok("webhook", f"GitHub sends webhooks to {ours}.")
    if not webhook_url:
        mend = f"Make the webhook active, with the address {ours}, at {app.settings_url}."
        return problem("webhook-missing", "The App has no webhook, so it hears nothing.", mend)
    return problem(
        "webhook-elsewhere",
        f"GitHub sends webhooks to {webhook_url}, but this server is at {ours}.",
        f"Change the webhook's address at {app.settings_url}, or FLAKEWARDEN_PUBLIC_URL.",
    )


def examine_delivery(app: Registration, latest: Delivery) -> Remark:
    """Whether GitHub can reach the server and shares its secret, by GitHub's own record."""
    what = f"The latest webhook ({latest.event}, {latest.at:%Y-%m-%d %H:%M} UTC)"
    if 200 <= latest.status < 300:
        return ok("delivery", f"{what} arrived.")
    if latest.status == 401:
        mend = f"Set the same secret at {app.settings_url} and in FLAKEWARDEN_WEBHOOK_SECRET."
        return problem("delivery-unsigned", f"{what} was refused for its signature.", mend)
    answer = f"was answered {latest.status}" if latest.status else "got no answer"
    mend = f"See that the server is up at its public address. {app.settings_url}/advanced has more."
    return problem("delivery-failed", f"{what} {answer}.", mend)


def examine_installation(
    installation: Installation, app: Registration, manifest: Mapping[str, Any]
) -> list[Remark]:
    """What the App has and this installation lacks. The rest is the App's to mend."""
    page = installation.settings_url
    if installation.suspended:
        return [
            problem("suspended", "It is suspended, and gets no checks.", f"Lift that at {page}.")
        ]
    wanted, mend = manifest["default_permissions"], f"Its owner accepts the change at {page}."
    lacking = dict(_lacking(installation.permissions, wanted))
    found = [
        (warning if name in _WORKS_WITHOUT else problem)(
            "permission-not-accepted",
            f"It has not accepted `{name}: {level}`, so {_without(_WITHOUT_PERMISSION, name)}.",
            mend,
        )
        for name, level in lacking.items()
        if name not in dict(_lacking(app.permissions, wanted))
        if name != "members" or installation.of_organisation  # a person has none to grant
    ]
    found += [
        problem(
            "event-not-accepted",
            f"It has not accepted the `{name}` event, so {_without(_WITHOUT_EVENT, name)}.",
            mend,
        )
        for name in manifest["default_events"]
        if name in _heard(app) - _heard(installation)
    ]
    return found or [ok("grant", "It has accepted all that the App asks for.")]


def _lacking(held: Mapping[str, str], wanted: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, level in wanted.items():
        if _LEVELS.get(held.get(name, ""), 0) < _LEVELS.get(level, 0):
            yield name, level


def _heard(holder: Registration | Installation) -> frozenset[str]:
    return holder.events | (_WITH_CHECKS if holder.permissions.get("checks") == "write" else set())


def _without(consequences: Mapping[str, str], name: str) -> str:
    return consequences.get(name, "what app.yml wants it for does not work")
