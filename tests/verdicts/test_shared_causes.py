"""Suspects with one mechanism and one cause."""

import pytest

from tests.verdicts import jobs
from tests.verdicts.shop import FEATURE, FILE, FIX, OTHER, TEST, claim
from tests.verdicts.tables import codes, table

THIRD = f"{FILE}::test_tax"


@pytest.fixture
def two_red(red):
    red.flake(test=OTHER)
    return red


@table(
    "mechanism cause groups",
    {
        "alike": ("clock", "cart.py", 1),
        "another mechanism": ("randomness", "cart.py", 0),
        "another cause": ("clock", "feature.py", 0),
    },
)
def test_two_diagnoses_or_two_claims(two_red, mechanism, cause, groups):
    second = claim(OTHER, mechanism=mechanism, causes=cause)
    claimed = two_red.judge(two_red.pull(FIX | FEATURE, f"{claim(mechanism='clock')}\n\n{second}"))
    assert codes(claimed.faults) == "shared-cause" * groups

    jobs.diagnose(two_red, TEST, mechanism="clock", causes=("cart.py",))
    jobs.diagnose(two_red, OTHER, mechanism=mechanism, causes=(cause,))
    diagnosed = two_red.judge()
    assert [one.path for one in diagnosed.shared] == ["cart.py"] * groups
    assert diagnosed.faults == ()


def test_a_claim_for_a_sound_test_shares_nothing(red):
    assert red.judge(red.pull(FIX, claim(TEST, OTHER))).shared == ()


@table(
    "found owed",
    {
        "it passed": ({}, False),
        "a test failed in order": ({"failed_in_order": (OTHER,)}, True),
        "a test failed shuffled": ({"failed_shuffled": {OTHER: 1}}, True),
        "a test failed alone": ({"failed_alone": (OTHER,)}, True),
        "only another suspect failed": ({"failed_alone": (THIRD,)}, False),
        "time ran out": ({"ended": "out-of-time"}, True),
    },
)
def test_the_fixs_suite_has_to_pass_unless_a_second_person_accepts_it(two_red, found, owed):
    two_red.flake(test=THIRD)
    pull = two_red.pull(FIX, claim(TEST, OTHER))
    jobs.check_suite(two_red, two_red.judge(pull).shared[0].fix, **found)
    assert codes(two_red.judge(pull).faults) == "shared-cause" * owed
    assert two_red.judge(two_red.approve(pull, "reviewer")).faults == ()


def test_the_check_of_a_suite_holds_for_the_bytes_that_it_ran(two_red):
    pull = two_red.pull(FIX, claim(TEST, OTHER))
    jobs.check_suite(two_red, two_red.judge(pull).shared[0].fix)
    assert two_red.judge(two_red.pull(FIX | FEATURE, claim(TEST, OTHER))).faults == ()
    other_bytes = two_red.pull({"cart.py": "total = sum\n"}, claim(TEST, OTHER))
    assert codes(two_red.judge(other_bytes).faults) == "shared-cause"
