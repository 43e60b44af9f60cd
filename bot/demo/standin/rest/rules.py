"""A branch's rules. Its whole protection would take the administration permission."""

from flakewarden.bot.demo.standin.records import Json, Refusal
from flakewarden.bot.demo.standin.rest.routing import REPO, Call, Routes
from flakewarden.bot.demo.standin.shapes import commits

routes = Routes()


@routes.add("GET", REPO + "/rules/branches/{branch}", "metadata")
def list_rules(call: Call) -> list[Json]:
    def rule(number: int, checks: dict[str, int | None]) -> Json:
        required = [
            {"context": name} | ({"integration_id": app} if app else {})
            for name, app in checks.items()
        ]
        return {
            "type": "required_status_checks",
            "parameters": {
                "required_status_checks": required,
                "strict_required_status_checks_policy": False,
            },
            "ruleset_source_type": "Repository",
            "ruleset_source": call.repo.name,
            "ruleset_id": number,
        }

    rulesets = call.repo.rulesets.get(call["branch"], [])
    return list(call.page([rule(*numbered) for numbered in enumerate(rulesets, 1)]))


@routes.add("GET", REPO + "/branches/{branch}", "contents")
def get_branch(call: Call) -> Json:
    repo, name = call.repo, call["branch"]
    if name not in repo.tips:
        raise Refusal(404, "Branch not found")
    checks, url = repo.protections.get(name, {}), f"{repo.api_url}/branches/{name}"
    required = {
        "enforcement_level": "non_admins" if checks else "off",
        "contexts": list(checks),
        "checks": [{"context": context, "app_id": app} for context, app in checks.items()],
    }
    return {
        "name": name,
        "commit": commits.commit(repo, repo.tips[name]),
        "_links": {"self": url, "html": f"{repo.url}/tree/{name}"},
        "protected": name in repo.protections or name in repo.rulesets,
        "protection": {"enabled": name in repo.protections, "required_status_checks": required},
        "protection_url": f"{url}/protection",
    }
