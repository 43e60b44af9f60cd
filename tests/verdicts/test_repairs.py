"""What gets past someone else's red: a repair, or an override."""

from flakewarden.checks.reasons import because
from flakewarden.checks.suspects.expected_reports import Reporting
from tests.verdicts.shop import (
    FEATURE,
    FILE,
    FILES,
    FIX,
    OTHER,
    TEST,
    Shop,
    claim,
    decisions,
    lease,
    leases,
    listing,
    policy,
)
from tests.verdicts.tables import codes, outcome, table

ELSEWHERE = "tests/test_tax.py::test_rate"
SHIM = policy(f'[[shims]]\npath = "shim.py"\nsha256 = "{"0" * 64}"\ntests = []')


@table(
    "files repair",
    {
        "a lease": (leases(lease(OTHER)), True),
        "a decision": (decisions({"run": "https://ci.test/7"}), True),
        "the policy": (policy("lease_days = 7"), True),
        "the runner workflow": ({".github/workflows/flakewarden.yml": "on: push\n"}, True),
        "a shim that it registers": (SHIM | {"shim.py": "a = 1\n"}, True),
        "an attempt": ({"ci/flake_attempts/a.json": "{}"}, True),
        "a counterexample": ({"ci/counterexamples/a/seed-1.json": "{}"}, True),
        "another workflow": ({".github/workflows/ci.yml": "on: push\n"}, False),
        "a shim that nobody registers": ({"shim.py": "a = 1\n"}, False),
        "a lease and a feature": (leases(lease(OTHER)) | FEATURE, False),
        "nothing": (FILES, False),
    },
)
def test_a_pull_request_that_holds(red, files, repair):
    verdict = red.judge(red.approve(red.pull(files)))
    assert (verdict.repair, verdict.conclusion) == (repair, "neutral" if repair else "failure")


@table(
    "files accepted expected",
    {
        "its causes": (FIX, True, "neutral: red, explained"),
        "its causes and its test": (
            FIX | {FILE: FILES[FILE] + "a = 1\n"},
            True,
            "neutral: red, explained",
        ),
        "other changes too": (FIX | FEATURE, True, "failure: red, explained"),
        "not yet accepted": (FIX, False, "failure: red, red"),
    },
)
def test_a_fix_beside_another_red_suspect(red, files, accepted, expected):
    red.flake(test=OTHER)
    pull = red.fix(files) if accepted else red.pull(files, claim())
    assert outcome(red.judge(pull)) == expected


@table(
    "after expected",
    {
        "it deletes the test": (listing(OTHER, ELSEWHERE), "neutral: red, explained"),
        "the test is still there": (listing(TEST, OTHER, ELSEWHERE), "failure: red, explained"),
    },
)
def test_a_decided_deletion_may_edit_the_tests_file(shop, after, expected):
    shop.flake(test=ELSEWHERE)
    row = {"test_id": TEST, "failures": [shop.flake().id], "coverage_lost": "totals"}
    pull = shop.approve(shop.pull(decisions(row) | {FILE: "def test_empty():\n    pass\n"}))
    assert outcome(shop.judge(pull, after=after)) == expected


def test_a_repair_answers_for_its_own_flake(shop):
    pull = shop.approve(shop.pull(policy("lease_days = 7")))
    shop.flake(pull)
    verdict = shop.judge(pull)
    assert (verdict.repair, outcome(verdict)) == (True, "failure: red")


def test_releasing_an_expired_lease_is_never_blocked_by_it():
    shop = Shop(leases(lease()))
    shop.flake()
    shop.now = shop.now.replace(day=15)
    assert outcome(shop.judge(shop.pull(leases()))) == "neutral: red"


@table(
    "setting requester approver refusal",
    {
        "a maintainer": ("", "author", "maintainer", ""),
        "a writer": ("", "author", "reviewer", "approval-needs-maintainer"),
        "its requester": ("", "Maintainer", "maintainer", "approval-by-self"),
        "a sole maintainer": ("second_person = false", "maintainer", "maintainer", ""),
    },
)
def test_an_override_approved_by(setting, requester, approver, refusal):
    shop = Shop(policy(setting))
    shop.flake()
    shop.ask_override(pull := shop.pull(), by=requester)
    verdict = shop.judge(shop.approve(pull, approver))
    assert codes(verdict.override_consent.refused) == refusal
    assert outcome(verdict) == ("failure: red" if refusal else "neutral: red")


def test_an_approval_from_before_the_request_or_of_another_head_grants_no_override(red):
    pull = red.approve(red.pull())
    red.ask_override(pull)
    red.approve(pull, head=red.main)
    verdict = red.judge(pull)
    assert codes(verdict.override_consent.refused) == "approval-stale"
    assert outcome(verdict) == "failure: red"


def test_an_override_does_not_wait_for_reports(shop):
    shop.ask_override(pull := shop.pull())
    waiting = Reporting(awaited=(because("ci-not-started"),))
    assert outcome(shop.judge(pull, reporting=waiting)) == "waiting"
    assert outcome(shop.judge(shop.approve(pull), reporting=waiting)) == "neutral"
