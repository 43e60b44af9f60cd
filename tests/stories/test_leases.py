"""A lease's life: proposed, approved, owned, warned of, renewed, expired, escalated."""

import json

import pytest

from flakewarden.bot.agents.known import known_flake
from tests.stories.driver import (
    FILE,
    LEASES,
    OTHER,
    TEST,
    failure,
    lease_file,
    lease_row,
)
from tests.stories.landing import writes_ahead_of_a_check

RED, OWNED = ("failure", "1 red"), ("neutral", "1 owned")
LEASE = "/flake lease test_total the order of a set"


@pytest.fixture
def leased(begin):
    story = begin(lease_file())
    story.flake()
    return story


def test_a_live_lease_owns_the_test_and_forgives_its_job(leased):
    assert leased.verdict() == OWNED
    assert f"`{TEST}` is owned by `@author` through 2027-01-14" in leased.summary()
    pull = leased.open_pr({"a.py": "a = 1\n"})
    leased.ci(pull, TEST, OTHER)
    assert [(one.test, one.owner) for one in leased.receipt.owned] == [(TEST, "@author")]
    assert leased.verdict(pull) == OWNED


def test_a_new_kind_of_failure_is_red_until_the_lease_covers_it(leased):
    leased.push("main", {"a.py": "a = 1\n"})
    run = leased.ci("main", failure(said="'price'", kind="KeyError"))
    assert leased.receipt.owned == ()
    assert leased.verdict() == RED
    leased.ci(run)
    assert "does not cover this new kind of failure: `KeyError in test_total`" in leased.summary()

    leased.land(leased.ask(leased.issue(), "/flake lease test_total prices go missing too, PAY-8"))

    assert leased.verdict() == OWNED
    [row] = leased.leases()
    assert row["locations"] == ["AssertionError in test_total", "KeyError in test_total"]
    assert (row["expires_on"], row["renewals"]) == ("2027-01-14", 0)


def test_a_command_gives_a_whole_row_an_issue_and_a_pull_request(begin):
    story = begin({".github/CODEOWNERS": "tests/ @reviewer\n"})
    story.flake()
    blocked = story.docs_pr()
    assert "Code owner: `@reviewer`" in story.summary(blocked)

    pull = story.ask(blocked, LEASE)

    [issue] = story.expiry_issues
    assert story.repo.comments(blocked)[0].reactions == ["eyes"]
    assert story.leases(pull) == [
        {
            "test_id": TEST,
            "owner": "@reviewer",
            "reason": f"the order of a set, #{issue.number}",
            "expires_on": "2027-01-18",
            "leased_on": "2027-01-04",
            "failure_rate": {"in_ci": "1/3"},
            "locations": ["AssertionError in test_total"],
            "renewals": 0,
        }
    ]
    assert story.verdict(pull) == ("failure", "1 red, 1 awaiting approval")
    story.approve(pull)
    assert story.verdict(pull) == OWNED
    assert story.verdict(blocked) == RED
    story.merge(pull)
    assert story.verdict(blocked) == OWNED
    assert story.expiry_issues == [issue]
    assert (issue.open, issue.assignees) == (True, ["reviewer"])
    assert pull.branch not in story.repo.tips


def test_a_warning_comes_three_days_ahead_and_a_second_renewal_is_escalated(begin):
    story = begin(lease_file(lease_row(renewals=1)))
    story.flake()
    [issue] = story.expiry_issues
    story.advance(days=6)
    assert issue.title == f"Flaky test, leased until 2027-01-14: {TEST}"
    story.advance(days=1)
    assert issue.title == f"Lease ends on 2027-01-14: {TEST}"
    story.advance(days=4)
    assert story.verdict() == RED

    again = story.ask(issue, "/flake renew still waiting")
    assert "**Escalated:** the policy allows 1 renewal." in story.reply
    story.approve(again, "reviewer")
    assert "this needs a maintainer" in story.summary(again)
    assert story.check(again).conclusion == "failure"
    story.land(again)

    assert story.verdict() == OWNED
    assert [(r["expires_on"], r["renewals"]) for r in story.leases()] == [("2027-01-28", 2)]
    assert story.expiry_issues == [issue]
    assert [one.author for one in issue.comments] == ["author", story.hub.bot]


def test_expiry_comes_at_midnight_utc_and_never_blocks_the_repair(leased):
    docs = leased.docs_pr()
    leased.advance(days=10, hours=14, minutes=50)  # 23:50 on its last day
    assert leased.verdict(docs) == OWNED
    assert leased.expiry_issues[0].title.startswith("Lease ends on 2027-01-14")
    leased.advance(minutes=11)
    assert leased.verdict(docs) == RED
    repair = leased.ask(leased.expiry_issues[0], "/flake release")
    assert leased.verdict(repair) == ("neutral", "1 red")


def test_a_month_of_downtime_is_caught_up_at_once(leased):
    leased.advance(days=30)
    assert leased.verdict() == RED
    assert leased.expiry_issues[0].title == f"Lease expired: {TEST}"


def test_its_issue_is_reopened_replaced_and_closed_with_the_lease(leased):
    [issue] = leased.expiry_issues
    leased.repo.close_issue(issue)
    leased.settle()
    assert issue.open

    leased.repo.delete_issue(issue)
    leased.settle()
    [second] = leased.expiry_issues
    assert second.assignees == ["author"]

    leased.merge(leased.ask(second, "/flake release"))
    assert not second.open
    leased.ci()
    assert leased.verdict() == RED


@pytest.mark.parametrize("owner", ["@acme/payments", "@departed"])
def test_an_owner_who_cannot_be_assigned_is_mentioned(begin, owner):
    [issue] = begin(lease_file(lease_row(owner=owner))).expiry_issues
    assert issue.assignees == []
    assert issue.body.startswith(f"{owner} owns")


def test_an_agent_is_told_the_code_owner_where_a_lease_has_no_owner(begin):
    story = begin(lease_file(lease_row(owner="")) | {".github/CODEOWNERS": "tests/ @reviewer\n"})
    story.flake()
    assert known_flake(story.status(), None)["tests"][0]["owners"] == ["@reviewer"]


def test_with_issues_off_the_check_warns_and_a_command_renews(begin):
    story = begin(issues=False)
    story.flake()
    pull = story.docs_pr()
    assert "Issues are switched off here" in story.comment(pull, LEASE)
    story.land(story.ask(pull, f"{LEASE}, PAY-7"))
    story.advance(days=12)
    story.ci()
    assert f"To renew it, comment `/flake lease {TEST} <reason>`" in story.summary()
    assert story.leases(story.ask(pull, f"{LEASE}, PAY-7"))[0]["renewals"] == 1


def test_a_lease_has_one_issue_past_a_page_of_others_a_lost_reply_and_two_uploads(story):
    for number in range(110):
        story.repo.open_issue(f"Earlier {number}", author=story.hub.bot)
    story.flake()
    story.hub.fail(None, method="POST", path="/issues$", after=True)
    story.repo.commit("main", lease_file())
    run = story.start_ci()
    story.upload(run, TEST, variant="linux")
    story.upload(run, TEST, variant="windows")
    run.finish()
    story.stage.settle(strict=False)
    for number in range(110):
        story.repo.open_issue(f"Later {number}", author=story.hub.bot)
    story.stage.service.engine.sweep(patient=False)
    story.advance(minutes=1)
    [issue] = [one for one in story.expiry_issues if TEST in one.title]
    assert issue.assignees == ["author"]


def test_a_lease_that_is_turned_down_takes_its_issue_along_and_has_it_back_if_reopened(story):
    story.flake()
    pull = story.ask(story.issue(), LEASE)
    [issue] = story.expiry_issues
    for _ in range(2):
        story.repo.close_pull(pull)
        story.settle()
        assert not issue.open

        story.repo.reopen_pull(pull)
        story.settle()
        assert (issue.open, issue.title) == (True, f"Flaky test: {TEST}")
        assert "It awaits approval" in story.summary(pull)

    story.repo.close_issue(issue)
    story.settle()
    assert f"issue {issue.number}, is closed. Reopen that" in story.summary(pull)
    assert "/flake approve" not in story.summary(pull)
    story.repo.reopen_issue(issue)
    story.land(pull)
    assert story.expiry_issues == [issue]
    assert (issue.open, issue.assignees) == (True, ["author"])


def test_a_ticket_stays_open_if_its_pull_request_is_reopened_before_github_closed_it(story):
    story.flake()
    pull = story.ask(story.issue(), LEASE)
    [issue] = story.expiry_issues
    outage = story.hub.fail(method="PATCH", path=f"/issues/{issue.number}$", times=100)
    story.repo.close_pull(pull)
    story.stage.settle(strict=False)
    story.repo.reopen_pull(pull)
    story.stage.settle(strict=False)
    assert outage.times < 100
    outage.times = 0
    story.stage.service.engine.sweep(patient=False)
    story.advance(minutes=1)
    assert (issue.open, issue.title) == (True, f"Flaky test: {TEST}")


def test_a_broken_file_never_reads_as_no_leases(leased):
    text = leased.repo.read("main", LEASES)
    leased.push("main", {LEASES: text.replace('"owner"', "'owner'")})
    leased.ci()
    assert leased.check().conclusion == "failure"
    assert f"{LEASES}, line 5" in leased.summary().replace("\\", "")
    assert leased.expiry_issues[0].open
    assert "mend this file on main first" in leased.comment(leased.issue(), f"{LEASE}, PAY-7")

    repair = leased.open_pr({LEASES: "\ufeff" + text.replace("\n", "\r\n")})
    leased.ci(repair)
    leased.land(repair)
    assert leased.verdict() == OWNED


def test_a_row_by_hand_that_lacks_its_rate_is_given_one_to_paste(story):
    story.flake()
    bare = {key: lease_row()[key] for key in ("test_id", "owner", "reason", "expires_on")}
    pull = story.open_pr(lease_file(bare))
    story.ci(pull)
    story.approve(pull)
    assert story.verdict(pull) == ("failure", "1 red, 1 refused")
    pasted = story.summary(pull).split("```text\n")[1].split("\n```")[0]

    story.push(pull.branch, lease_file(json.loads(pasted)))
    story.ci(pull)
    story.approve(pull)

    assert story.verdict(pull) == OWNED
    assert story.leases(pull)[0]["failure_rate"] == {"in_ci": "1/3"}


def many_flakes(story, count):
    story.tests = [f"{FILE}::test_{number}" for number in range(count)]
    story.flake("main", *story.tests)


def test_a_check_does_not_wait_for_the_issues_of_many_leases(story):
    many_flakes(story, 20)
    leases = lease_file(*map(lease_row, story.tests))
    ahead = writes_ahead_of_a_check(story, lambda: story.push("main", leases))
    assert ahead <= 3  # one issue is finished, and one more comes between the event's two jobs
    assert [issue.assignees for issue in story.expiry_issues] == [["author"]] * 20


def test_the_tickets_of_a_large_adoption_are_opened_between_checks(story):
    many_flakes(story, 20)
    issue = story.issue()
    ahead = writes_ahead_of_a_check(story, lambda: story.comment(issue, "/flake adopt"))
    [reply] = story.repo.comments(issue)[1:]
    assert ahead <= 1
    assert len(story.leases(story.repo.pulls[-1])) == 20
    assert reply.body.startswith(f"#{story.repo.pulls[-1].number} ")
    assert [one.open for one in story.expiry_issues] == [True] * 20
