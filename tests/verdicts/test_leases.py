"""What a lease on the base covers, and when it is invalid or spent."""

from datetime import datetime

from tests.verdicts.shop import (
    FILE,
    OTHER,
    TEST,
    Shop,
    decisions,
    lease,
    leases,
    listing,
    location,
)
from tests.verdicts.tables import outcome, table, why

RED, OWNED = "failure: red", "neutral: owned"
A, B = f"{TEST}[a]", f"{TEST}[b]"
FOUR_FIELDS = {"leased_on": None, "failure_rate": None}


@table(
    "fields problems",
    {
        "a whole row": ({}, ""),
        "only the first four fields": (FOUR_FIELDS, ""),
        "no owner": ({"owner": ""}, "no-owner"),
        "an agent's waiver": ({"reason": "agent skip, PAY-7"}, "waiver"),
        "no ticket": ({"reason": "flaky on CI"}, "no-ticket"),
        "longer than the policy allows": ({"expires_on": "2027-01-19"}, "too-long"),
    },
)
def test_an_invalid_lease_is_red_and_forgives_nothing(fields, problems):
    shop = Shop(leases(lease(**fields)))
    row = shop.flake()
    verdict = shop.judge()
    assert (outcome(verdict), why(verdict)) == (RED if problems else OWNED, problems)
    assert len(verdict.owned_in(row.run)) == (0 if problems else 1)


@table(
    "now expected",
    {"its last minute": ("2027-01-14T23:59Z", OWNED), "the next": ("2027-01-15T00:00Z", RED)},
)
def test_a_lease_holds_through_its_last_day_even_if_its_test_never_failed(now, expected):
    shop = Shop(leases(lease()))
    shop.now = datetime.fromisoformat(now)
    assert outcome(shop.judge()) == expected


@table(
    "name expected",
    {
        "its identity": (A, "failure: red, owned"),
        "with its suite": (f"tests:{A}", "failure: red, owned"),
        "without parameters": (TEST, "neutral: owned, owned"),
        "another test": (OTHER, "failure: red, red, owned"),
        "its namesake in another suite": (f"e2e:{A}", "failure: red, red, owned"),
    },
)
def test_how_a_lease_names_two_flaky_cases(name, expected):
    shop = Shop(leases(lease(name)))
    shop.flake(test=A)
    shop.flake(test=B)
    assert outcome(shop.judge(after=listing(A, B, OTHER) | listing(A, suite="e2e"))) == expected


@table(
    "locations landed_after expected",
    {
        "both are listed": ([location(), location(kind="KeyError")], 0, OWNED),
        "only the first is listed": ([location()], 4, RED),
        "none is listed, and both were on record": (None, 4, OWNED),
        "none is listed, and only the first was": (None, 2, RED),
        "none is listed, and none was": (None, 0, RED),
    },
)
def test_a_second_kind_of_failure(locations, landed_after, expected):
    shop = Shop(leases(lease(locations=locations)))
    first, _ = shop.flake(), shop.flake(kind="KeyError")  # in runs 1 and 3
    verdict = shop.judge(lease_marks={TEST: landed_after})
    assert (outcome(verdict), why(verdict)) == (expected, "new-location" * (expected == RED))
    assert verdict.owned_in(first.run) == list(verdict.suspects)


@table(
    "failure expected",
    {
        "the leased kind": ({}, OWNED),
        "a new kind": ({"kind": "KeyError"}, RED),
        "a retry that left no text": ({"kind": "KeyError", "has_text": False}, OWNED),
    },
)
def test_a_leased_test_that_fails_in_a_pull_request_before_any_rerun(failure, expected):
    shop = Shop(leases(lease(locations=[location()])))
    pull = shop.pull()
    row = shop.fail(pull, **failure)
    verdict = shop.judge(pull)
    assert outcome(verdict) == expected
    assert bool(verdict.owned_in(row.run)) == (expected == OWNED)
    assert outcome(shop.judge(shop.pull())) == OWNED


def test_a_lease_forgives_only_its_own_test_in_a_run():
    shop = Shop(leases(lease()))
    run = shop.flake().run
    shop.fail(test=OTHER, run=run, passes=(run,))
    verdict = shop.judge()
    assert [suspect.name for suspect in verdict.owned_in(run)] == [TEST]
    assert verdict.owned_in(shop.run()) == []


@table("flaked", {"its failures are explained": (True,), "it never failed here": (False,)})
def test_a_lease_is_spent_by_a_fix_and_then_never_expires(flaked):
    shop = Shop(leases(lease()))
    if flaked:
        shop.flake()
    shop.merge(shop.fix())
    shop.now = shop.now.replace(month=6)
    verdict = shop.judge()
    [suspect] = verdict.suspects
    assert (outcome(verdict), suspect.spent, suspect.covers) == ("success: explained", True, None)


def test_a_lease_is_not_spent_while_another_pull_request_needs_it():
    shop = Shop(leases(lease()))
    shop.flake()
    shop.merge(shop.fix())
    shop.flake(shop.pull(), kind="KeyError")
    assert outcome(shop.judge()) == OWNED


def test_a_lease_of_every_case_is_not_spent_by_one_of_them():
    shop = Shop(leases(lease()))
    shop.push(decisions({"test_id": A, "failures": [shop.flake(test=A).id]}))
    shop.flake(test=B)
    assert outcome(shop.judge(after=listing(A, B))) == "neutral: owned, owned"


@table(
    "decided expected",
    {"undecided": (False, "failure: red, owned"), "decided": (True, "neutral: owned, explained")},
)
def test_deleting_one_leased_case(decided, expected):
    shop = Shop(leases(lease()))
    row = shop.flake(test=A)
    shop.flake(test=B)
    if decided:
        shop.push(decisions({"test_id": A, "failures": [row.id], "coverage_lost": "case a"}))
    pull = shop.pull({FILE: "def test_total(case):\n    pass\n\n\ndef test_empty():\n    pass\n"})
    assert outcome(shop.judge(pull, before=listing(A, B), after=listing(B))) == expected
