"""Which failures a decision closes."""

from tests.verdicts.shop import OTHER, TEST, decisions
from tests.verdicts.tables import codes, outcome, table, why

RUN = "https://github.test/acme/shop/actions/runs/1"
FIRST, SECOND = f"{1:012x}", f"{2:012x}"  # the ids of a shop's first two failures


@table(
    "rows expected",
    {
        "both failures": ([{"test_id": TEST, "failures": [FIRST, SECOND]}], "success: explained"),
        "only the earlier": ([{"test_id": TEST, "failures": [FIRST]}], "failure: red"),
        "both, for another test": (
            [{"test_id": OTHER, "failures": [FIRST, SECOND]}],
            "failure: red",
        ),
        "one by its id, and one by its run": (
            [{"test_id": TEST, "failures": [SECOND]}, {"run": f"{RUN}/attempts/1/"}],
            "success: explained",
        ),
        "one by its id, and another attempt": (
            [{"test_id": TEST, "failures": [SECOND]}, {"run": f"{RUN}/attempts/2"}],
            "failure: red",
        ),
    },
)
def test_a_test_that_flaked_twice_and_decisions_on(shop, rows, expected):
    assert (shop.flake().id, shop.flake().id) == (FIRST, SECOND)
    shop.push(decisions(*rows))
    assert outcome(shop.judge()) == expected


def test_a_decision_on_a_run_closes_every_test_that_failed_in_it(red):
    red.fail(test=OTHER, run=red.runs[0], passes=(red.runs[1],))
    red.push(decisions({"run": f"{RUN}/attempts/1"}))
    verdict = red.judge()
    assert (outcome(verdict), why(verdict)) == ("success: explained, explained", "decided decided")


def test_a_decision_counts_in_its_own_pull_request_once_it_is_approved(red):
    pull = red.pull(decisions({"test_id": TEST, "failures": [FIRST]}))
    assert outcome(red.judge(pull)) == "failure: red"
    verdict = red.judge(red.approve(pull))
    assert outcome(verdict) == "success: explained"
    assert verdict.suspects[0].reasons[0].details["own"]
    assert outcome(red.judge()) == "failure: red"


def test_a_run_without_its_attempt_is_refused_since_it_would_close_nothing(red):
    verdict = red.judge(red.approve(red.pull(decisions({"run": RUN}))))
    assert codes(verdict.asks[0].problems) == "run-without-attempt"
    assert outcome(verdict) == "failure: red"


def test_withdrawing_a_decision_needs_nobody(red):
    red.push(decisions({"test_id": TEST, "failures": [FIRST]}))
    verdict = red.judge(red.pull(decisions()))
    assert (verdict.asks, outcome(verdict)) == ((), "neutral: red")
