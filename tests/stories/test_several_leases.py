"""One command that leases several tests."""

import re

import pytest

from tests.stories.driver import FILE, OTHER, RUNNER, TEST, failure, lease_file, lease_row
from tests.stories.runner import Runner, diagnosis

ALIKE = "tests/test_till.py::test_change"
SPACED = "web/cart.test.js > the cart > adds up, and rounds"


def proposed(story, command):
    pull = story.ask(story.issue(), f"/flake lease {command}")
    return {row["test_id"]: row["reason"].rpartition(", #")[0] for row in story.leases(pull)}


@pytest.mark.parametrize(
    ("typed", "tests", "reason"),
    [
        ("test_total, test_empty the network", [TEST, OTHER], "the network"),
        (f"`{TEST}` and `{OTHER}` 7d the network", [TEST, OTHER], "the network"),
        ('total, "adds up", and test_empty: the network', [TEST, OTHER, SPACED], "the network"),
        ("test_total,\r\ntest_empty,\r\ntest_total\r\nthe network", [TEST, OTHER], "the network"),
        ("\n- test_total\n- `test_empty`\nthe network", [TEST, OTHER], "the network"),
        (f"{TEST}\n{OTHER}\n\nthe network", [TEST, OTHER], "the network"),
        (f"test_total, {SPACED} the network", [TEST, SPACED], "the network"),
        ("test_total\nflaky\non CI", [TEST], "flaky on CI"),
        ("cause=test_cart.py a fixture", [TEST, OTHER], "a fixture"),
        ("cause=tests/ a fixture", [TEST, OTHER, ALIKE], "a fixture"),
        ("test_total, empty carts flake", [TEST], "empty carts flake"),
        ("test_total test_empty pollutes it", [TEST], "test_empty pollutes it"),
        ("test_total the cause=unknown", [TEST], "the cause=unknown"),
        (f"cause=./{FILE} a fixture", [TEST, OTHER], "a fixture"),
        ("owner=reviewer cause = test_total a set", [TEST, ALIKE], "a set"),
    ],
)
def test_how_the_tests_may_be_named(story, typed, tests, reason):
    story.tests += [SPACED, ALIKE]
    story.flake("main", TEST, failure(OTHER, "no route", "OSError"), SPACED, ALIKE)
    assert proposed(story, typed) == dict.fromkeys(tests, reason)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("test_total, test_emtpy the network", "the nearest"),
        ("test_total, test_empty", "a reason is missing"),
        ("cause=nowhere.py a fixture", "no red test's file"),
    ],
)
def test_a_slip_leases_nothing(story, typed, cause):
    story.flake("main", TEST, OTHER)
    reply = story.comment(story.issue(), f"/flake lease {typed}")
    assert (reply.startswith("Nothing was done"), cause in reply) == (True, True), reply
    assert story.repo.pulls == []


def test_the_checks_command_leases_a_whole_group_in_one_pull_request(story):
    story.tests = [f"tests/test_{number}.py::test_it" for number in range(12)]
    story.flake("main", *story.tests)
    [command] = re.findall("/flake lease .*", story.summary())

    pull = story.ask(story.issue(), command.replace("<reason>", "the clock"))

    assert story.reply.startswith(f"#{pull.number} leases 12 tests. Their ticket is #")
    story.land(pull)
    assert story.verdict() == ("neutral", "12 owned")
    assert sum(issue.open for issue in story.expiry_issues) == 12


def test_a_diagnosed_cause_takes_in_a_renewal(begin):
    story = begin(RUNNER | lease_file(lease_row(OTHER, expires_on="2027-01-04")))
    story.flake("main", TEST, failure(OTHER, "no route", "OSError"))
    for test in (TEST, OTHER):
        story.comment(story.issue(), f"/flake diagnose {test}")
        runner = Runner(story).claim()
        runner.answer(diagnosis=diagnosis(runner.order.task.commit, causes=("cart.py",)))
    story.advance(days=1)
    assert '`/flake lease cause="cart.py" <reason>`' in story.summary()

    pull = story.ask(story.issue(), '/flake lease cause="cart.py" a set')

    assert {row["test_id"]: row.get("renewals", 0) for row in story.leases(pull)} == {
        TEST: 0,
        OTHER: 1,
    }


def test_the_reply_says_what_is_left_out(begin):
    story = begin(lease_file(lease_row(OTHER)))
    story.tests += [ALIKE]
    story.flake("main", TEST, OTHER, ALIKE)
    pull = story.ask(story.issue(), "/flake lease test_total, test_empty test_change the clock")
    assert f"`{ALIKE}` is only named there, and stays red." in story.reply
    assert f"`{OTHER}` keeps the lease that it has." in story.reply
    assert [row["test_id"] for row in story.leases(pull) if "clock" in row["reason"]] == [TEST]
