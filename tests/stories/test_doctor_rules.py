"""What `doctor` says of a branch's rules, and of the permission that lets a ruleset pin the App."""

import pytest

from flakewarden.bot.demo.standin import StandIn
from tests.github import openapi
from tests.stories.test_doctor import SOUND, doctor, faults, hub  # noqa: F401

OURS, ANY, OTHER = ({"tests": 15368, "flakewarden": app} for app in (StandIn.app_id, None, 7))


@pytest.fixture
def repo(hub):  # noqa: F811
    return hub.create_repository("acme/shop", SOUND, default_branch="release/1")


def test_a_required_check_has_to_be_pinned_to_this_app(repo):
    for rulesets, protection, expected in [
        ([], {"tests": None}, (0, [])),
        ([OURS], {}, (0, [])),
        ([], OURS, (0, [])),
        ([ANY], OURS, (0, [])),
        ([{"tests": None}, ANY], {}, (0, ["check-not-pinned"])),
        ([], ANY, (0, ["check-not-pinned"])),
        ([], {"flakewarden": -1}, (0, ["check-not-pinned"])),
        ([OTHER], OURS, (1, ["check-pinned-elsewhere"])),
        ([], OTHER, (1, ["check-pinned-elsewhere"])),
    ]:
        repo.rulesets["release/1"], repo.protections["release/1"] = rulesets, protection
        code, found = faults("acme/shop")
        assert (code, [one["code"] for one in found]) == expected, (rulesets, protection)
    for it in repo.site.requests:
        if "/branches/" in it.path:
            openapi.check_response(it.method, it.path, it.status, it.response)


@pytest.mark.parametrize("path", ["/rules/branches/", "shop/branches/"])
def test_rules_that_cannot_be_seen_are_not_called_sound(repo, path):
    repo.site.fail(403, path=path, message="Upgrade to GitHub Pro")
    code, [found] = faults()
    assert (code, found["code"]) == (0, "rules-unseen")
    assert "403 Upgrade to GitHub Pro" in found["message"]


def test_an_app_or_installation_without_statuses_works_and_is_told_the_way_on(repo):
    site = repo.site
    site.installations["acme"].accepted = site.permissions.copy()
    del site.installations["acme"].accepted["statuses"]
    code, [found] = faults()
    assert (code, found["level"], found["code"]) == (0, "warning", "permission-not-accepted")

    del site.permissions["statuses"]
    done = doctor()
    assert done.exit_code == 0
    assert "  warning  The App lacks `statuses: write`, so a ruleset cannot" in done.stdout
    assert "/settings/apps/flakewarden/permissions" in done.stdout


def test_an_archived_repository_has_nothing_to_mend(repo):
    repo.site.archive(repo.site.create_repository("acme/old"))
    assert faults() == (0, [])
