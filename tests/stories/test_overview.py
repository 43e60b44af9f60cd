"""The overview and the weekly page."""

import pytest

from flakewarden.handlers.facts import gathering
from tests.stories.driver import FILE, OTHER, RUNNER, TEST, Story, lease_file, lease_row
from tests.stories.looking import look_at
from tests.stories.runner import accepted_fix
from tests.stories.visiting import Visitor, follow, with_sign_in

TEAM = "@acme/payments-platform-reliability-"
WEB = "web/test_page.py::test_loads"


def overview(story, **query):
    answer = Visitor(story.stage.url).get(f"/api/v1/overview/{story.repo.owner}", **query)
    assert answer.status == 200, answer.body
    return answer.json


def listed(story, **query):
    return [one["test"] for one in overview(story, **query)["suspects"]]


@pytest.fixture
def shop(begin):
    """TEST is red, and fails often. OTHER is owned, and WEB fails one long job."""
    lease = lease_row(OTHER, owner=f"{TEAM}west", expires_on="2027-01-06")
    story = begin({".github/CODEOWNERS": f"tests/ {TEAM}east\n"} | lease_file(lease))
    story.tests += [WEB]
    story.ci()
    story.flake("main", TEST, OTHER, seconds=120)
    story.flake("main", WEB, seconds=3600)
    for number in range(2):
        story.flake(story.open_pr({f"{number}.md": ""}), seconds=60)
    story.ci(story.open_pr({"a.md": ""}), OTHER, seconds=900)  # which its lease forgives
    return story


def test_it_ranks_filters_and_groups_with_no_judgement(shop, monkeypatch):
    monkeypatch.delattr(gathering, "Facts")

    found = overview(shop)

    assert [
        (one["test"], one["pulls_blocked"], one["seconds_lost"]) for one in found["suspects"]
    ] == [
        (TEST, 2, 180),
        (WEB, 0, 3600),
        (OTHER, 0, 60),
    ]
    assert found["totals"] == {
        "red": 2,
        "owned": 1,
        "ending": 1,
        "elsewhere": 0,
        "seconds_lost": 3840,
    }
    assert [(one["owner"], one["red"], one["owned"]) for one in found["owners"]] == [
        ("nobody", 1, 0),
        (f"{TEAM}east", 1, 0),
        (f"{TEAM}west", 0, 1),
    ]
    assert listed(shop, sort="time") == [WEB, TEST, OTHER]
    assert listed(shop, q=" CART tot ") == listed(shop, owner=f"{TEAM[1:].upper()}east") == [TEST]
    assert listed(shop, state="ending") == listed(shop, state="owned") == [OTHER]
    assert listed(shop, owner="nobody") == [WEB]
    assert listed(shop, q="%") == listed(shop, repository="other") == []
    refused = Visitor(shop.stage.url).get("/", state="rde")
    assert (refused.status, "state should be one of red" in refused.text) == (400, True)


def test_it_follows_a_change_of_code_owners_and_the_test_has_been_red_no_shorter(story):
    story.flake()
    [before] = overview(story)["suspects"]
    story.push("main", {"CODEOWNERS": "* @reviewer"})
    assert overview(story)["suspects"] == [before | {"owners": ["@reviewer"]}]


def test_a_moved_test_keeps_its_toll(story):
    story.flake(seconds=120)
    renamed = f"{FILE}::test_sum"
    pull = story.open_pr(
        {FILE: "def test_sum(): pass"}, f"Rename\n\nFlake-move: {TEST} => {renamed}"
    )
    story.tests = [renamed, OTHER]
    story.ci(pull)
    story.merge(pull)
    story.ci()
    [row] = overview(story)["suspects"]
    assert (row["test"], row["failed"], row["seconds_lost"]) == (renamed, 1, 120)


def test_it_has_only_what_the_visitor_may_read(story, stage):
    hidden = Story(stage, f"{story.repo.owner}/vault", None, private=True)
    try:
        story.flake()
        hidden.flake("main", OTHER)
        path = f"/api/v1/overview/{story.repo.owner}"
        with with_sign_in(stage) as url:
            visitors = {"nobody": Visitor(url), "token": Visitor(url, hidden.token())}
            for login in ("reader", "outsider"):
                stage.hub.at_browser, visitors[login] = login, Visitor(url)
                visitors[login].get("/sign-in")
            seen = {who: one.get(path).json["suspects"] for who, one in visitors.items()}
        assert {who: sorted(one["test"] for one in rows) for who, rows in seen.items()} == {
            "nobody": [TEST],
            "outsider": [TEST],
            "token": [OTHER],
            "reader": [OTHER, TEST],
        }
        assert overview(story, repository=hidden.repo.name)["repositories"] == []
    finally:
        stage.hub.uninstall(hidden.repo)


def test_in_a_browser_it_is_searched_and_paged(shop, browser):
    browser.goto(f"{shop.stage.url}/{shop.repo.owner}/")
    look_at(browser, "overview")
    row = browser.inner_text("tr:has-text('test_empty')")
    assert all(part in row for part in (f"{TEAM}west", "2 days left", "%"))
    follow(browser, f"a:text-is('{TEAM}east')")
    assert browser.locator("td.main code").all_inner_texts() == [TEST]

    shop.tests += (cases := [f"{FILE}::test_case[{number:03}]" for number in range(120)])
    shop.flake("main", *cases)
    for path in (shop.repo.owner, shop.repo.name):
        browser.goto(f"{shop.stage.url}/{path}")
        browser.fill("[name=q]", "CASE")
        follow(browser, "button:text('Show')")
        follow(browser, "text=Next")
        follow(browser, "text=Next")
        assert browser.locator("td.main code").all_inner_texts() == cases[100:]
        assert "Page 3 of 3, of 120 suspects" in browser.inner_text("main")


def test_the_weekly_page_leads_with_new_fixed_expiring_and_blocked(begin, browser):
    story = begin(RUNNER | lease_file(lease_row(OTHER)))
    story.flake("main", TEST, OTHER)
    story.docs_pr()
    story.docs_pr()
    story.advance(days=7)
    story.merge(accepted_fix(story))
    story.ci()

    weeks = Visitor(story.stage.url).get(f"/api/v1/repos/{story.repo.name}/weekly").json["weeks"]

    assert [[one[key] for key in ("new", "fixed", "expiring")] for one in weeks[:3]] == [
        [0, 1, 1],
        [2, 0, 0],
        [0, 0, 0],
    ]
    assert weeks[1]["blocked"] == 2
    browser.goto(f"{story.stage.url}/{story.repo.name}/weekly")
    look_at(browser, "weekly")
    assert browser.inner_text(".trends").split()[:5] == ["New", "0", "Last", "week:", "2"]
