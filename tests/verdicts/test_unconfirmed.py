"""Failures that went away on another tree, with no fix in sight."""

from tests.verdicts import jobs
from tests.verdicts.shop import TEST, decisions
from tests.verdicts.tables import outcome, table

RED, LISTED, GREEN = "failure: red", "success: unconfirmed", "success"


def test_one_on_main_is_listed_everywhere_blocks_nothing_and_never_ages_out(shop):
    shop.episode()
    shop.now = shop.now.replace(year=2037)
    assert outcome(shop.judge()) == outcome(shop.judge(shop.pull())) == LISTED


def test_one_on_a_pull_request_is_listed_there_until_that_merges(shop):
    shop.episode(pull := shop.pull())
    assert (outcome(shop.judge(pull)), outcome(shop.judge())) == (LISTED, GREEN)
    shop.merge(pull)
    assert outcome(shop.judge()) == LISTED


def test_a_decision_takes_it_off_the_list(shop):
    shop.push(decisions({"test_id": TEST, "failures": [shop.episode().id]}))
    assert outcome(shop.judge()) == GREEN


@table(
    "second expected",
    {
        "the same failure": ({}, RED),
        "another message at that location": ({"said": "40 == 42"}, RED),
        "another location": ({"kind": "KeyError"}, LISTED),
    },
)
def test_a_second_episode_on_main(shop, second, expected):
    shop.episode()
    shop.episode(**second)
    assert outcome(shop.judge()) == expected


@table("fork on_main", {"the repository's own": (False, RED), "a fork's": (True, LISTED)})
def test_a_second_episode_on_a_pull_request(shop, fork, on_main):
    shop.episode()
    shop.episode(pull := shop.pull(fork=fork))
    assert shop.judge(pull).conclusion == "failure"
    assert outcome(shop.judge()) == on_main


@table(
    "alone in_suite more expected",
    {
        "it always passes": (0, 0, {}, RED),
        "it passes once, alone": (9, 10, {}, RED),
        "it passes once, in its suite": (10, 9, {}, RED),
        "it always fails": (10, 10, {}, GREEN),
        "it always failed, until time ran out": (10, 10, {"ended": "out-of-time"}, LISTED),
        "it never ran": (0, 0, {"runs": 0}, LISTED),
        "it passes on another system": (0, 0, {"system": "windows"}, LISTED),
    },
)
def test_measured_on_the_failing_commit(shop, alone, in_suite, more, expected):
    jobs.measure(shop, shop.episode(), alone, in_suite, **more)
    assert outcome(shop.judge()) == expected


def test_the_first_measurement_with_a_result_settles_it(shop):
    jobs.unanswered_measure(shop, row := shop.episode())
    assert outcome(shop.judge()) == LISTED
    jobs.measure(shop, row, 0, 0)
    jobs.measure(shop, row, 10, 10)
    assert outcome(shop.judge()) == RED
