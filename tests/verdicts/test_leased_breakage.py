"""A lease covers a flake, not a breakage."""

from dataclasses import replace

import pytest

from flakewarden.checks.runs.upload import Origin
from tests.verdicts.shop import SAID, SUITE, TEST, Shop, decisions, lease, leases, location
from tests.verdicts.tables import outcome, table, why

RED, OWNED = "failure: red", "neutral: owned"
NONE = {"said": "None == 42"}


def number(seen):
    """A failure whose digest is the flake's, since a digest masks the numbers observed."""
    return {"said": SAID, "wording": f"{seen} == 42"}


def word(seen):
    return {"said": f"{seen} == 42"}


@pytest.fixture
def shop():
    return Shop(leases(lease(locations=[location()])))


@pytest.fixture
def leased(shop):
    shop.flake(**number(41))
    return shop


def judged(shop, row, pull=None):
    """The outcome, once the check, the receipt and the answer to a hook are seen to agree."""
    verdict = shop.judge(pull)
    forgiven = outcome(verdict).startswith(OWNED)
    assert bool(verdict.owned_in(row.run)) == forgiven
    assert bool(verdict.lease_over(SUITE, TEST, {row.message}, row.run.origin)) == forgiven
    assert why(verdict) == ("" if forgiven else "new-message")
    return outcome(verdict).removesuffix(", unconfirmed")


@table(
    "flakes failure expected",
    {
        "the flake": ([number(41)], number(41), OWNED),
        "no value": ([number(41)], NONE, RED),
        "another number": ([number(41)], number(84), RED),
        "a rarer message of the flake": ([*[number(41)] * 5, number(40)], number(40), OWNED),
        "a third, where one is usual": ([*[number(41)] * 5, number(40)], number(84), RED),
        "another number, where numbers vary": ([number(41), number(40)], number(84), OWNED),
        "no value, where only numbers vary": ([number(41), number(40)], NONE, RED),
        "anything, where words vary": ([word("a"), word("b"), word("c")], NONE, OWNED),
        "anything, with no flake on record": ([], NONE, OWNED),
    },
)
def test_a_failure_in_a_pull_request(shop, flakes, failure, expected):
    for flake in flakes:
        shop.flake(**flake)
    row = shop.fail(pull := shop.pull(), **failure)
    assert judged(shop, row, pull) == expected
    assert outcome(shop.judge()) == outcome(shop.judge(shop.pull())) == OWNED


def test_a_retry_that_left_no_text_says_nothing_new(leased):
    row = leased.fail(pull := leased.pull(), has_text=False, **NONE)
    assert leased.judge(pull).owned_in(row.run)


def test_its_own_earlier_failures_make_it_neither_known_nor_varying(leased):
    pull = leased.pull()
    for failure in (NONE, NONE, NONE, word("a"), word("b"), word("c"), NONE):
        assert judged(leased, leased.fail(pull, **failure), pull) == RED
        leased.push(to=pull)
    assert outcome(leased.judge(pull)) == OWNED


@table(
    "episodes expected",
    {
        "once": ([1], RED),
        "twice": ([1, 1], OWNED),
        "twice, after failing steadily": ([3, 3], RED),
    },
)
def test_a_message_that_went_away_by_itself(leased, episodes, expected):
    for runs in episodes:
        failed = leased.push()
        leased.push()
        for _ in range(runs):
            leased.fail(failed, went_away=leased.run(), ended=True, **NONE)
    assert judged(leased, leased.fail(pull := leased.pull(), **NONE), pull) == expected


def test_a_flake_that_nobody_ran_again_is_known_by_its_going_away(shop):
    shop.episode(ended=True)
    assert judged(shop, shop.fail(pull := shop.pull(), **NONE), pull) == RED


def test_a_pass_on_that_tree_shows_the_flake_and_a_forks_only_to_itself(leased):
    fork, pull = leased.pull(fork=True), leased.pull()
    assert judged(leased, leased.flake(fork, **NONE), fork) == OWNED
    assert judged(leased, leased.fail(pull, **NONE), pull) == RED
    leased.flake(**NONE)
    assert outcome(leased.judge(pull)) == OWNED


def test_a_decision_closes_it(leased):
    row = leased.fail(pull := leased.pull(), **NONE)
    leased.push(decisions({"test_id": TEST, "failures": [row.id]}))
    assert outcome(leased.judge(pull)) == OWNED


def test_broken_on_main_it_is_red_there_and_blocks_no_pull_request(leased):
    leased.push()
    assert judged(leased, leased.fail(**NONE)) == RED
    pull = leased.pull()
    assert judged(leased, leased.fail(pull, **NONE), pull) == OWNED
    assert judged(leased, leased.fail(pull, **word("a")), pull) == RED


@table("on_broken expected", {"the broken base": (True, OWNED), "a later one": (False, RED)})
def test_once_main_is_mended_only_what_stood_on_it_is_excused(leased, on_broken, expected):
    broken = leased.push()
    leased.fail(ended=True, **NONE)
    mended, pull = leased.push(), leased.pull()
    origin = Origin(head=pull.head, base=broken if on_broken else mended, pull=pull.number)
    row = leased.fail(run=replace(leased.run(pull), origin=origin), **NONE)
    assert judged(leased, row, pull) == expected


def test_in_a_merge_queue_the_breakage_of_the_commit_ahead_excuses_nothing(leased):
    ahead, behind = leased.pull(), leased.pull()
    leased.fail(ahead, **NONE)
    origin = Origin(head=behind.head, base=ahead.head, pull=behind.number)
    row = leased.fail(run=replace(leased.run(behind), origin=origin), **NONE)
    assert judged(leased, row, behind) == RED
