"""What a pull request that adds, extends or removes a lease has to show."""

from tests.verdicts.shop import OTHER, TEST, Shop, lease, leases, listing, location, policy
from tests.verdicts.tables import codes, outcome, table

LATER = {"expires_on": "2027-01-18"}
TWO = [location(), location(kind="KeyError")]


@table(
    "fields problems",
    {
        "a whole row": ({}, ""),
        "no date": ({"leased_on": None}, "no-date"),
        "no rate": ({"failure_rate": None}, "no-rate"),
        "an invalid row": ({"owner": "nobody"}, "no-owner"),
        "an open issue": ({"reason": "see #1"}, ""),
        "a closed issue": ({"reason": "see #2"}, "ticket-closed"),
        "no such issue": ({"reason": "see #3"}, "ticket-missing"),
        "the longer term of an adoption": ({"adopted": True}, "not-an-adoption"),
    },
)
def test_a_new_row_that_is_approved(red, fields, problems):
    pull = red.approve(red.pull(leases(lease(**fields))))
    verdict = red.judge(pull, lease_facts={"open_tickets": {1: True, 2: False}})
    assert codes(verdict.asks[0].problems) == problems
    assert outcome(verdict) == ("failure: red" if problems else "neutral: owned")


def test_the_apps_adoption_may_run_for_four_terms(red):
    pull = red.approve(red.pull(leases(lease(adopted=True, expires_on="2027-03-01"))))
    assert outcome(red.judge(pull, lease_facts={"adoption": True})) == "neutral: owned"


def test_a_row_counts_once_it_is_approved_and_only_in_its_own_pull_request(shop):
    pull = shop.pull(leases(lease()))
    row = shop.flake(pull)
    assert shop.judge(pull).owned_in(row.run) == []
    assert outcome(shop.judge(pull)) == "failure: red"
    assert outcome(shop.judge(shop.approve(pull))) == "neutral: owned"
    assert outcome(shop.judge()) == "success"


@table(
    "rows kind problems",
    {
        "removed": ([], None, ""),
        "shortened": ([lease(locations=TWO, expires_on="2027-01-07")], None, ""),
        "narrowed": ([lease(locations=TWO[:1])], None, ""),
        "with no locations": ([lease()], "lease-change", ""),
        "widened": ([lease(locations=[*TWO, "OSError"])], "lease-change", ""),
        "handed over": ([lease(locations=TWO, owner="@reviewer")], "lease-change", ""),
        "renewed": ([lease(renewals=1, **LATER)], "renewal", ""),
        "renewed without saying so": ([lease(**LATER)], "renewal", "renewals-miscounted"),
        "renewed under another spelling": (
            [lease(f"tests:{TEST}", **LATER)],
            "renewal",
            "renewals-miscounted",
        ),
        "renewed as one of its cases": (
            [lease(f"{TEST}[a]", **LATER)],
            "renewal",
            "renewals-miscounted",
        ),
        "renewed with no open ticket": (
            [lease(renewals=1, reason="see #3", **LATER)],
            "renewal",
            "ticket-missing",
        ),
        "handed over with no open ticket": ([lease(reason="see #3")], "lease-change", ""),
    },
)
def test_by_itself_a_lease_only_shrinks(rows, kind, problems):
    shop = Shop(leases(lease(locations=TWO)))
    verdict = shop.judge(shop.pull(leases(*rows)))
    asked = [(ask.kind, codes(ask.problems)) for ask in verdict.asks]
    assert asked == ([(kind, problems)] if kind else [])
    assert (verdict.conclusion == "failure") == bool(kind)


@table(
    "base row ended escalated",
    {
        "a first lease": ({}, lease(), OTHER, None),
        "a second lease": ({}, lease(), TEST, "leased-before"),
        "a second, under another spelling": ({}, lease(f"tests:{TEST}"), TEST, "leased-before"),
        "a second, after that of one case": ({}, lease(), f"{TEST}[a]", "leased-before"),
        "a first renewal": (leases(lease()), lease(renewals=1, **LATER), OTHER, None),
        "a second renewal": (
            leases(lease(renewals=1)),
            lease(renewals=2, **LATER),
            OTHER,
            "renewed-too-often",
        ),
        "a second, where the policy allows two": (
            leases(lease(renewals=1)) | policy("max_renewals = 2"),
            lease(renewals=2, **LATER),
            OTHER,
            None,
        ),
    },
)
def test_what_only_a_maintainer_can_approve(base, row, ended, escalated):
    shop, known = Shop(base), {"ended": frozenset([ended])}
    pull = shop.approve(shop.pull(leases(row)), "reviewer")
    [ask] = shop.judge(pull, lease_facts=known).asks
    assert (ask.escalated and ask.escalated.code, ask.granted) == (escalated, not escalated)
    assert outcome(shop.judge(shop.approve(pull), lease_facts=known)) == "neutral: owned"


def test_a_rename_does_not_make_a_second_lease_a_first(shop):
    renamed = TEST.replace("total", "sum")
    shop.move(TEST, renamed)
    pull = shop.pull(leases(lease(renamed)))
    [ask] = shop.judge(pull, after=listing(renamed), lease_facts={"ended": {TEST}}).asks
    assert ask.escalated.code == "leased-before"


def test_a_row_that_landed_after_a_pull_request_began_is_not_undone_by_it(red):
    pull = red.approve(red.pull(leases(lease(OTHER))))
    red.push(leases(lease()))
    assert outcome(red.judge(pull)) == "neutral: owned, owned"
