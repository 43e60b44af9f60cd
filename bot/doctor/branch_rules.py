"""Whether a branch's rules take the check from this App alone."""

from flakewarden.bot.doctor.findings import Remark, ok, problem, warning
from flakewarden.bot.github.registry import BranchRules, Registration
from flakewarden.handlers.ports.github import CHECK_NAME, Repository


def examine_rules(rules: BranchRules, repository: Repository, app: Registration) -> list[Remark]:
    branch, check = repository.default_branch, f"`{CHECK_NAME}`"
    pin = f"choose {app.name} as the source of {check}"
    found = [
        problem(
            "check-pinned-elsewhere",
            f"{one.rule} takes {check} on {branch} only from another App (id {one.app}), "
            "so this App's check does not satisfy it.",
            f"At {one.url}, {pin}.",
        )
        for one in rules.requirements
        if one.app not in (None, app.id)
    ]
    # Every rule has to be met, so one that is pinned is enough.
    if any(one.app == app.id for one in rules.requirements):
        return found or [ok("check-pinned", f"{branch} requires {check}, from this App alone.")]
    found += [
        warning(
            "check-not-pinned",
            f"{one.rule} takes {check} on {branch} from any source, so anyone with write access "
            "can pass it by posting a status of that name.",
            f"At {one.url}, {pin}."
            + " A ruleset offers it once the installation has `statuses: write`." * one.is_ruleset,
        )
        for one in rules.requirements
        if one.app is None
    ]
    found += [
        warning(
            "rules-unseen",
            f"The App cannot see whether {check} is required and pinned on {branch}: {cause}.",
            f"Look under {repository.url}/settings, and {pin}.",
        )
        for cause in rules.unseen
    ]
    return found or [ok("check-optional", f"No rule requires {check} on {branch} yet.")]
