"""The sixth condition: the reproduced failure has not come back."""

import pytest

from tests.verdicts.shop import FIX, OTHER, TEST, claim, decisions
from tests.verdicts.tables import outcome, table, why

EXPLAINED, RECURRED = ("success: explained", "fixed"), ("failure: red", "recurred")


@pytest.fixture
def fixed(red):
    red.merge(red.fix())
    return red


def said(verdict):
    return outcome(verdict), why(verdict)


@table(
    "failure expected",
    {
        "the reproduced failure": ({}, RECURRED),
        "a retry that left no text": ({"kind": "", "has_text": False}, RECURRED),
        "another failure": ({"kind": "KeyError"}, EXPLAINED),
        "another message": ({"said": "the cart is locked"}, EXPLAINED),
    },
)
def test_one_failure_on_main_after_the_fix(fixed, failure, expected):
    fixed.push()
    fixed.fail(**failure)
    assert said(fixed.judge()) == said(fixed.judge(fixed.pull())) == expected


def test_a_late_failure_on_a_commit_without_the_fix_is_no_recurrence(fixed):
    fixed.fail(fixed.root)
    assert said(fixed.judge()) == EXPLAINED


def test_where_ancestry_cannot_be_told_it_is_one(fixed):
    lost = fixed.git.add(fixed.root, {"a.py": "a = 1\n"})
    fixed.fail(lost)
    assert said(fixed.judge()) == EXPLAINED
    fixed.git.lose(lost)
    assert said(fixed.judge()) == RECURRED


def test_on_a_pull_request_it_is_only_possible_until_it_indicts_and_then_has_that_scope(fixed):
    fixed.fail(pull := fixed.pull())
    assert said(fixed.judge(pull)) == ("success: explained", "fixed possible-recurrence")
    fixed.flake(pull)
    assert outcome(fixed.judge(pull)) == "failure: red"
    assert said(fixed.judge()) == said(fixed.judge(fixed.pull())) == EXPLAINED


@table(
    "proven expected",
    {
        "both were reproduced": ([TEST, OTHER], "recurred recurred"),
        "only the quiet one was": ([OTHER], "recurred"),
    },
)
def test_a_recurrence_reopens_every_test_that_the_fix_was_declared_for(red, proven, expected):
    red.flake(test=OTHER)
    pull = red.pull(FIX, claim(TEST, OTHER))
    for test in proven:
        red.prove(pull, test)
    red.merge(pull)
    assert len(red.judge().in_state("explained")) == len(proven)
    red.fail()
    assert said(red.judge()) == ("failure: red, red", expected)


def test_the_same_failure_in_a_test_that_the_fix_was_not_declared_for_is_none(fixed):
    fixed.fail(test=OTHER)
    assert said(fixed.judge()) == EXPLAINED


def test_deciding_a_recurrence_does_not_restore_the_fix(fixed):
    fixed.push(decisions({"test_id": TEST, "failures": [fixed.fail().id]}))
    assert said(fixed.judge()) == ("failure: red", "decided recurred")
