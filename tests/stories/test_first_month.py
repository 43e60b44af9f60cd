"""A team's first month. Each story ends green, by commands alone."""

import re

from tests.stories.driver import FILE, FILES, OTHER, POLICY, RUNNER, TEST, lease_file, lease_row
from tests.stories.runner import FIX, accepted_fix, trailers

LEASE = "/flake lease test_total the order of a set"
LEASED = lease_file(lease_row(locations=["AssertionError in test_total"]))


def command_in(summary, name):
    return re.search(rf"^/flake {name} .*", summary, re.MULTILINE)[0]


def test_thirty_flakes_are_adopted_on_day_one(begin):
    story = begin({"CODEOWNERS": "tests/test_1.py @reviewer\n"})
    story.tests = [f"tests/test_{n % 6}.py::test_{n}" for n in range(30)]
    story.flake("main", *story.tests)
    assert story.verdict() == ("failure", "30 red")
    issue = story.issue()

    story.land(story.ask(issue, "/flake adopt"), by="reviewer")

    assert story.verdict() == ("neutral", "30 owned")
    rows = story.leases()
    ends = sorted({row["expires_on"] for row in rows})
    assert (ends[0], ends[-1], len(ends) > 12) == ("2027-01-18", "2027-03-01", True)
    assert [row["owner"] for row in rows].count("@reviewer") == 5
    tickets = {int(row["reason"].rpartition("#")[2]) for row in rows}
    assert tickets == {one.number for one in story.expiry_issues if one.open}
    assert len(tickets) == 30
    story.flake("main", TEST, tests=[TEST, *story.tests])
    assert "has had its one adoption" in story.comment(issue, "/flake adopt")


def test_an_outage_that_fails_800_tests_takes_one_command(story):
    story.tests = [f"tests/test_{n % 100}.py::test_{n}" for n in range(800)]
    story.flake("main", *story.tests)
    pull = story.docs_pr()
    assert story.verdict(pull) == ("failure", "800 red")
    assert story.summary(pull).count("### Red") == 1
    assert len(story.summary(pull)) < 1_550
    command = command_in(story.summary(pull), "close").replace("<reason>", "the database was down")

    story.land(story.ask(pull, command))

    assert "closes 800 failures" in story.reply
    assert story.verdict(pull) == story.verdict() == ("success", "No flaky failures")


def test_a_hotfix_gets_through_while_main_is_red(story):
    story.flake()
    pull = story.open_pr({"cart.py": "total = sum\n"})
    story.ci(pull)
    story.approve(pull)  # of the code, before anyone asked for an override
    story.comment(pull, "/flake override checkout is down")
    story.approve(pull, "reviewer")
    assert story.verdict(pull) == ("failure", "1 red")
    assert "counts" in story.comment(pull, "/flake approve", "maintainer")
    assert story.verdict(pull) == ("neutral", "Overridden: 1 red")
    assert "`checkout is down`" in story.summary(pull)
    group = story.enqueue(pull)
    story.ci(group)
    assert story.verdict(group) == ("neutral", "Overridden: 1 red")
    assert story.verdict() == ("failure", "1 red")

    story.repo.dequeue(group)
    story.push(pull.branch, {"more.py": "a = 1\n"})
    story.ci(pull)
    assert story.verdict(pull) == ("failure", "1 red")


def test_the_repairs_of_two_red_suspects_both_pass_the_merge_queue(begin):
    story = begin(RUNNER)
    story.flake("main", TEST, OTHER)
    fix = accepted_fix(story)
    lease = story.ask(story.issue(), "/flake lease test_empty a shared cart")
    story.approve(lease)
    groups = [story.enqueue(pull) for pull in (fix, lease)]
    for group in groups:
        story.ci(group)
    assert [story.verdict(group) for group in groups] == [
        ("neutral", "1 red, 1 explained"),
        ("neutral", "1 owned"),
    ]
    story.repo.land(groups[-1])
    story.settle()
    assert story.verdict(story.docs_pr()) == story.verdict() == ("neutral", "1 owned")


def test_a_fix_whose_merge_closes_the_ticket_spends_the_lease(begin):
    story = begin(RUNNER)
    story.flake()
    story.land(story.ask(story.issue(), LEASE))
    [issue] = story.expiry_issues
    story.order = reversed  # the issue's closing is heard of before the push
    story.merge(accepted_fix(story, FIX, trailers(), body=f"Closes #{issue.number}"))
    story.advance(days=30)
    story.ci()
    assert story.verdict() == ("success", "1 explained")
    assert [event.name for event in issue.events] == ["closed"]
    [removal] = [pull for pull in story.repo.pulls if pull.open]
    assert removal.title == f"Remove the spent lease of {TEST}"
    story.ci(removal)
    assert story.check(removal).conclusion == "success"
    story.merge(removal)
    assert story.leases() == []


def test_two_lease_pull_requests_do_not_conflict_or_lose_their_approval(story):
    story.flake("main", TEST, OTHER)
    issue = story.issue()
    first, second = (
        story.ask(issue, LEASE),
        story.ask(issue, "/flake lease test_empty a shared cart"),
    )
    story.approve(second)
    story.land(first)
    assert story.repo.mergeable(second)
    story.ci(second)
    assert story.verdict(second) == ("neutral", "2 owned")
    story.merge(second)
    story.ci()
    assert story.verdict() == ("neutral", "2 owned")


def test_deleting_a_leased_test(begin):
    story = begin(LEASED)
    story.flake()
    pull = story.open_pr({FILE: "def test_empty():\n    pass\n"})
    story.ci(pull, tests=[OTHER])
    assert story.verdict(pull) == ("failure", "1 red")
    command = command_in(story.summary(pull), "close").replace(
        "<reason>", "totals moved to billing"
    )
    assert "say in coverage_lost" in story.comment(pull, command)

    story.land(story.ask(pull, re.sub("<.*>", "the sum of a cart", command)))

    assert story.check(pull).conclusion == "success"
    story.merge(pull)
    story.ci(tests=[OTHER])
    assert story.verdict() == ("success", "No flaky failures")
    assert (story.leases(), story.expiry_issues[0].open) == ([], False)


def test_renaming_a_folder_of_tests(begin):
    story = begin(LEASED)
    story.flake()
    story.tests = [name.replace("tests/", "spec/") for name in story.tests]
    pull = story.open_pr({FILE: None, "spec/test_cart.py": FILES[FILE]})
    story.ci(pull)
    assert story.verdict(pull) == ("failure", "1 red")

    story.comment(pull, "/flake move tests/ => spec/")

    assert story.verdict(pull) == ("neutral", "1 owned")
    group = story.enqueue(pull)
    story.ci(group, story.tests[0])
    assert [one.test for one in story.receipt.owned] == ["spec/test_cart.py::test_total"]
    story.repo.land(group)
    story.flake("main", story.tests[0])
    assert story.verdict() == ("neutral", "1 owned")
    assert "`spec/test_cart.py::test_total` is owned" in story.summary()
    assert len(story.expiry_issues) == 1


def test_a_sole_maintainer(begin):
    story = begin(collaborators={"maintainer": "admin", "reader": "read"})
    story.flake()
    policy = story.open_pr({POLICY: "second_person = false\n"}, by="maintainer")
    story.ci(policy)
    assert "as a self-approval" in story.comment(policy, "/flake approve", "maintainer")
    assert story.check(policy).conclusion == "neutral"
    story.merge(policy)

    lease = story.ask(story.issue(), LEASE, by="maintainer")
    assert story.check(lease).conclusion == "failure"
    story.comment(lease, "/flake approve", "maintainer")

    assert story.verdict(lease) == ("neutral", "1 owned")
    assert "**Self-approved** by `maintainer`" in story.summary(lease)
