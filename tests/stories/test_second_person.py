"""Who approved what, as GitHub tells it. tests/verdicts has whose approval counts."""

import pytest

from tests.stories.driver import TEST, lease_file, lease_row

WAITING, OWNED = ("failure", "1 red, 1 awaiting approval"), ("neutral", "1 owned")
LEASE = "/flake lease test_total the order of a set, PAY-7"


@pytest.fixture
def red(story):
    story.flake()
    return story


def test_the_requester_cannot_approve_the_apps_pull_request(red):
    pull = red.ask(red.issue(), LEASE, by="maintainer")
    red.approve(pull, "maintainer")
    assert red.verdict(pull) == WAITING
    assert "`maintainer` does not count: they wrote or requested this" in red.summary(pull)
    assert "they wrote or requested this" in red.comment(pull, "/flake approve", "maintainer")

    assert red.comment(pull, "/flake approve", "reviewer").startswith(
        "The approval of `reviewer` counts."
    )
    assert red.verdict(pull) == OWNED


def test_whoever_edits_the_row_is_an_author_even_after_a_rebuild(red):
    pull = red.ask(red.issue(), LEASE)
    red.push(pull.branch, lease_file(lease_row(owner="@reviewer")), by="reviewer")
    red.push("main", lease_file(lease_row("tests/test_a.py::test_a")))
    red.ci(pull)
    red.approve(pull, "reviewer")
    assert [row["owner"] for row in red.leases(pull)] == ["@author", "@reviewer"]
    assert "`reviewer` does not count: they wrote or requested this" in red.summary(pull)


def test_neither_a_bot_nor_a_reader_is_a_second_person(red):
    red.repo.collaborators["helper[bot]"] = "write"
    pull = red.ask(red.issue(), LEASE)
    red.approve(pull, "helper[bot]")
    red.approve(pull, "reader")
    assert "a bot is not a second person" in red.comment(pull, "/flake approve", "other[bot]")
    assert red.verdict(pull) == WAITING
    assert "`helper[bot]` does not count: a bot is not a second person" in red.summary(pull)
    assert "`reader` does not count: they have no write access" in red.summary(pull)


@pytest.mark.parametrize("by_command", [False, True])
def test_an_approval_older_than_the_row_is_stale(red, by_command):
    pull = red.open_pr(lease_file(lease_row(expires_on="2027-01-07")))
    red.comment(pull, "/flake approve", "reviewer") if by_command else red.approve(pull, "reviewer")
    red.push(pull.branch, {"README.md": "The row is the same.\n"})
    red.ci(pull)
    assert red.verdict(pull) == OWNED

    red.push(pull.branch, lease_file(lease_row(expires_on="2027-01-14")))
    red.ci(pull)

    assert red.verdict(pull) == WAITING
    assert "it is older than what it would approve" in red.summary(pull)


def test_a_push_between_a_command_and_its_delivery_is_not_approved(red):
    pull = red.open_pr(lease_file(lease_row(expires_on="2027-01-07")))
    red.repo.comment(pull, "reviewer", "/flake approve")
    red.repo.commit(pull.branch, lease_file())
    red.ci(pull)
    assert red.verdict(pull) == WAITING


def test_an_approval_that_is_taken_back_no_longer_counts(red):
    pull = red.ask(red.issue(), LEASE)
    review = red.repo.review(pull, "reviewer")
    red.settle()
    red.repo.dismiss(pull, review)
    red.settle()
    assert red.verdict(pull) == WAITING
    red.approve(pull)
    red.repo.review(pull, "maintainer", "CHANGES_REQUESTED")
    red.settle()
    assert red.verdict(pull) == WAITING


def test_an_edited_or_quoted_command_does_nothing(red):
    issue = red.issue()
    assert red.comment(issue, "Hello") is None
    red.repo.edit_comment(issue.comments[0], LEASE)
    red.settle()
    assert "counts only in a new comment" in issue.comments[-1].body
    for quoted in (f"> {LEASE}", f"```\r\n{LEASE}\r\n```", f"`{LEASE}`", f"    {LEASE}"):
        assert "is only an example" in red.comment(issue, quoted)
    assert red.comment(issue, f"> {LEASE}\n\nI would not do that.") is None
    assert red.repo.pulls == []


def test_a_second_lease_cannot_pass_as_a_first(begin):
    story = begin(lease_file())
    story.flake()
    story.merge(story.open_pr({"ci/flake_leases.json": '{"leases": []}'}))
    pull = story.open_pr(lease_file(lease_row(f"tests:{TEST}")))
    story.ci(pull)
    story.approve(pull, "reviewer")
    assert story.verdict(pull) == WAITING
    assert "**Escalated:** this test has been leased before." in story.summary(pull)
    story.approve(pull)
    assert story.verdict(pull) == OWNED


def test_a_ticket_has_to_be_open_when_its_row_is_added(red):
    ticket = red.issue()
    pull = red.open_pr(lease_file(lease_row(reason=f"see #{ticket.number}")))
    red.ci(pull)
    red.approve(pull)
    assert red.verdict(pull) == OWNED
    red.repo.close_issue(ticket)
    red.settle()
    assert f"its ticket, issue {ticket.number}, is closed" in red.summary(pull)
    assert red.check(pull).conclusion == "failure"
    assert "closed or does not exist" in red.comment(pull, "/flake lease test_total see #999")
