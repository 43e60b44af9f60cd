"""A fix explains its assertion whatever that observed, and answers for it too."""

from dataclasses import replace

import pytest

from tests.verdicts.shop import FILE, FIX, OTHER, TEST, Shop, claim
from tests.verdicts.tables import table, why

SOURCE = "def test_total():\n    check(first, 'done')\n    check(second, 'done')\n"
SHOWN = "done:2:first"


def with_assertion(shop):
    [proof] = shop.proofs
    places = tuple(replace(place, assertions=(SHOWN,)) for place in proof.locations)
    shop.proofs = [replace(proof, locations=places)]


@pytest.fixture
def shop():
    return Shop({FILE: SOURCE})


@table(
    "failure expected",
    {
        "another observed value": ({"assertion": SHOWN}, "fixed"),
        "and so another location, as in Go": ({"assertion": SHOWN, "kind": "5f1e"}, "fixed"),
        "another line": ({"assertion": "done:3:second"}, "other-failure"),
        "another expected value": ({"assertion": "failed:2:first"}, "other-failure"),
        "no assertion": ({}, "other-failure"),
    },
)
def test_a_message_that_the_parents_runs_did_not_show(shop, failure, expected):
    shop.flake(said="running", **failure)
    pull = shop.fix(said="pending")
    with_assertion(shop)
    assert why(shop.judge(pull)) == expected


@table(
    "assertion expected",
    {
        "the same one, further down": ("done:4:moved", "recurred"),
        "its neighbour": ("done:5:moved", "fixed"),
        "another expected value": ("failed:4:moved", "fixed"),
        "one whose line is unknown": ("done::moved", "recurred"),
    },
)
def test_another_observed_value_after_the_fix(shop, assertion, expected):
    shop.flake(said="pending", assertion=SHOWN)
    shop.merge(shop.fix(said="pending"))
    with_assertion(shop)
    shop.push({FILE: f"import os\n\n{SOURCE}"})
    shop.fail(said="running", kind="5f1e", assertion=assertion)
    assert why(shop.judge()) == expected


def test_it_recurs_in_another_test_that_the_fix_was_declared_for(shop):
    shop.flake(said="pending", assertion=SHOWN)
    shop.merge(shop.prove(shop.pull(FIX, claim(TEST, OTHER)), said="pending"))
    with_assertion(shop)
    shop.fail(test=OTHER, said="running", assertion="done:2:other")
    assert why(shop.judge()) == "recurred"
