"""Failures of a test that judges a report, which has been generated again."""

import json

from tests.verdicts.shop import OTHER, TEST, Shop, policy
from tests.verdicts.tables import outcome, table, why

RED, EXPLAINED = "failure: red", "success: explained"


def judging(tests=TEST):
    """TEST failed at 09:01, and it is noon."""
    shop = Shop(policy(f'[[artifacts]]\npath = "report.json"\ntests = ["{tests}"]'))
    shop.flake()
    shop.now = shop.now.replace(hour=12)
    return shop


def report(instant="2027-01-04T10:00:00Z"):
    return {"report.json": json.dumps({"generatedAt": instant})}


@table(
    "files expected",
    {
        "after the failure": (report(), EXPLAINED),
        "after it, with no time zone": (report("2027-01-04T10:00:00"), EXPLAINED),
        "before it": (report("2027-01-04T08:00:00Z"), RED),
        "before it, in another time zone": (report("2027-01-04T10:00:00+02:00"), RED),
        "at its very instant": (report("2027-01-04T09:01:00Z"), RED),
        "in the future": (report("2027-06-01T00:00:00Z"), RED),
        "at no instant": (report("yesterday"), RED),
        "with no such key": ({"report.json": "{}"}, RED),
        "not at all": ({}, RED),
    },
)
def test_a_report_generated(files, expected):
    shop = judging()
    shop.push(files)
    assert outcome(shop.judge()) == expected


@table("tests expected", {"by a pattern": ("tests/*::test_t*", EXPLAINED), "not": (OTHER, RED)})
def test_the_policy_names_the_test(tests, expected):
    shop = judging(tests)
    shop.push(report())
    assert outcome(shop.judge()) == expected


def test_a_pull_request_is_judged_by_the_report_that_would_land():
    shop = judging()
    bystander, regenerating = shop.pull(), shop.pull(report())
    assert (outcome(shop.judge(bystander)), why(shop.judge(regenerating))) == (RED, "regenerated")
    shop.merge(regenerating)
    assert outcome(shop.judge(bystander)) == EXPLAINED
