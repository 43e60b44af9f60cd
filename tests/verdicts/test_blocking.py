"""Whom a red suspect, an invalid lease or an unreadable file blocks."""

from flakewarden.checks.gate.decisions import DECISIONS_PATH
from flakewarden.checks.gate.leases import LEASES_PATH
from flakewarden.checks.gate.policy import POLICY_PATH
from tests.verdicts.shop import FEATURE, FILE, FILES, FIX, Shop, claim, lease, leases, policy
from tests.verdicts.tables import codes, outcome, table

AFFECTED, OBSERVE = 'blocking = "affected"', 'mode = "observe"'


def main(shop):
    return None


def bystander(shop):
    return shop.pull()


def edits_the_test(shop):
    return shop.pull({FILE: FILES[FILE] + "# Edited.\n"})


def saw_it_fail(shop):
    shop.fail(pull := shop.pull())
    return pull


def claims_a_fix(shop):
    return shop.pull(FIX, claim())


@table(
    "setting judged expected",
    {
        "repo: main": ("", main, "failure"),
        "repo: a bystander": ("", bystander, "failure"),
        "affected: main": (AFFECTED, main, "failure"),
        "affected: a bystander": (AFFECTED, bystander, "neutral"),
        "affected: it edits the test's file": (AFFECTED, edits_the_test, "failure"),
        "affected: it saw the test fail": (AFFECTED, saw_it_fail, "failure"),
        "affected: it claims a fix": (AFFECTED, claims_a_fix, "failure"),
    },
)
def test_a_red_suspect_of_the_repository(setting, judged, expected):
    shop = Shop(policy(setting))
    shop.flake()
    assert outcome(shop.judge(judged(shop))) == f"{expected}: red"


@table(
    "setting judged expected",
    {
        "repo: a bystander": ("", bystander, "failure"),
        "affected: main": (AFFECTED, main, "failure"),
        "affected: a bystander": (AFFECTED, bystander, "neutral"),
        "affected: it edits the test's file": (AFFECTED, edits_the_test, "failure"),
    },
)
def test_an_expired_lease(setting, judged, expected):
    shop = Shop(policy(setting) | leases(lease(leased_on="2027-01-01", expires_on="2027-01-03")))
    assert outcome(shop.judge(judged(shop))) == f"{expected}: red"


@table(
    "setting flaky expected observed",
    {
        "enforced": ("", True, "failure: red", False),
        "observed": (OBSERVE, True, "neutral: red", True),
        "observed, with nothing red": (OBSERVE, False, "success", False),
    },
)
def test_observe_mode_says_the_same_and_blocks_nothing(setting, flaky, expected, observed):
    shop = Shop(policy(setting))
    if flaky:
        shop.flake()
    verdict = shop.judge()
    assert (outcome(verdict), verdict.observed) == (expected, observed)


def test_a_pull_request_is_judged_by_the_policy_of_its_base(red):
    pull = red.approve(red.pull(policy(f"{OBSERVE}\n{AFFECTED}") | FEATURE))
    assert outcome(red.judge(pull)) == "failure: red"


@table(
    "broken files faults",
    {
        "the policy, on main": (POLICY_PATH, None, "unreadable"),
        "the leases, on main": (LEASES_PATH, None, "unreadable"),
        "the decisions, on main": (DECISIONS_PATH, None, "unreadable"),
        "a bystander": (LEASES_PATH, FEATURE, "unreadable"),
        "a repair of something else": (LEASES_PATH, policy("lease_days = 7"), ""),
        "a repair of that file": (LEASES_PATH, leases(), ""),
        "a repair that leaves it broken": (LEASES_PATH, {LEASES_PATH: "[["}, "unreadable"),
        "a repair that breaks another": (LEASES_PATH, leases() | policy("["), "unreadable"),
    },
)
def test_a_file_that_cannot_be_read(broken, files, faults):
    shop = Shop({broken: "{"})
    verdict = shop.judge(files and shop.approve(shop.pull(files)))
    assert codes(verdict.faults) == faults
    assert verdict.conclusion == ("failure" if faults else "success")
