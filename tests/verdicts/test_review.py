"""Which findings of the review fail the check. tests/checks/test_review.py has what it finds."""

from tests.verdicts.shop import (
    FEATURE,
    FILE,
    FILES,
    FIX,
    OTHER,
    TEST,
    Shop,
    lease,
    leases,
    listing,
    policy,
)
from tests.verdicts.tables import outcome, table

RETRIED = {FILE: "import pytest\n\n\n@pytest.mark.flaky(reruns=3)\n" + FILES[FILE]}
SKIPPED = {FILE: "import pytest\n\n\n@pytest.mark.skip\n" + FILES[FILE]}
SLEEPS = {FILE: "import time\n\n\n" + FILES[FILE].replace("assert", "time.sleep(2)\n    assert")}
LOOSENED = {FILE: FILES[FILE].replace("assert total([1]) == 1", "total([1])")}


def blocking(verdict):
    rules = [fault.details["finding"].rule for fault in verdict.faults]
    assert rules == [finding.rule for finding in verdict.findings if finding.blocking]
    return " ".join(rules)


def test_a_retry_fails_only_the_pull_request_that_adds_it_whoever_approves(shop):
    pull = shop.approve(shop.pull(RETRIED))
    assert (outcome(shop.judge(pull)), blocking(shop.judge(pull))) == ("failure", "retry")
    shop.merge(pull)
    later = shop.judge(shop.pull({FILE: RETRIED[FILE] + "\n\ndef test_more():\n    pass\n"}))
    assert (outcome(later), len(later.findings)) == ("success", 1)
    assert shop.judge().findings == ()


@table(
    "base flaky expected",
    {
        "a sound test": ({}, False, ""),
        "a red suspect": ({}, True, "skip"),
        "a leased suspect": (leases(lease()), True, ""),
        "a suspect whose lease is invalid": (leases(lease(owner="")), True, "skip"),
    },
)
def test_skipping(base, flaky, expected):
    shop = Shop(base)
    if flaky:
        shop.flake()
    assert (
        blocking(shop.judge(shop.pull(SKIPPED), after=listing(OTHER, skipped=[TEST]))) == expected
    )


@table(
    "after expected",
    {
        "before its suite reports": ({}, "deleted-test"),
        "once it is red for that": (listing(OTHER), ""),
    },
)
def test_deleting_a_suspect_is_said_once(red, after, expected):
    verdict = red.judge(red.pull({FILE: "def test_empty():\n    pass\n"}), after=after)
    assert (outcome(verdict), blocking(verdict)) == ("failure: red", expected)


@table(
    "edit setting by expected",
    {
        "a sleep": (SLEEPS, "", "author", "sleep"),
        "a lost assertion": (LOOSENED, "", "author", "loosened-assertion"),
        "a sleep that a second person accepts": (SLEEPS, "", "reviewer", ""),
        "a lost assertion that one accepts": (LOOSENED, "", "reviewer", ""),
        "a sleep that a sole maintainer accepts": (SLEEPS, "second_person = false", "author", ""),
        "a retry, which nobody can accept": (
            {
                FILE: "import pytest\n"
                + SLEEPS[FILE].replace(
                    "def test_total", "@pytest.mark.flaky(reruns=3)\ndef test_total"
                )
            },
            "",
            "reviewer",
            "retry",
        ),
    },
)
def test_an_accepted_fix_with(edit, setting, by, expected):
    shop = Shop(policy(setting))
    shop.flake()
    verdict = shop.judge(shop.approve(shop.fix(FIX | edit), by))
    assert blocking(verdict) == expected
    assert outcome(verdict) == ("failure: explained" if expected else "success: explained")


@table(
    "pushed expected",
    {
        "another file": (FEATURE, ""),
        "the test's file": ({FILE: SLEEPS[FILE] + "# More.\n"}, "sleep"),
        "a cause": ({"cart.py": FIX["cart.py"] + "# More.\n"}, "sleep"),
    },
)
def test_a_push_after_a_sleep_was_accepted(red, pushed, expected):
    red.push(pushed, to=(pull := red.approve(red.fix(FIX | SLEEPS))))
    assert blocking(red.judge(pull)) == expected


@table("head", {"not known": (None,), "lost": ("0" * 40,)})
def test_an_approval_whose_head_cannot_be_read_accepts_no_sleep(red, head):
    assert blocking(red.judge(red.approve(red.fix(FIX | SLEEPS), head=head))) == "sleep"
