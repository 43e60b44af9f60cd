"""Property checks: sealed paths, counterexamples, and their replays."""

import pytest

from flakewarden.checks.properties.inputs import counterexample
from flakewarden.checks.properties.replay import SeedRun, counterexample_path
from flakewarden.checks.properties.seal import SEAL_PATH, write_seal
from flakewarden.checks.runs.upload import PropertyRun
from tests.verdicts import jobs
from tests.verdicts.shop import FEATURE, TEST, Shop, lease, leases, listing, policy
from tests.verdicts.tables import codes, outcome, table

FILE = "tests/properties/test_total.py"
PROPERTY, NEW = f"{FILE}::test_any_prices", f"{FILE}::test_new"
TABLE = policy("[properties]")
EDIT, CORPUS = {FILE: "edited = True\n"}, {"tests/corpus/large.json": "[1]\n"}
FOUND = counterexample("xs=[100, 2000]", "xs=[100]")


def fails(seed="1", found=FOUND):
    return SeedRun(seed=seed, failed=True, examples=9, counterexample=found)


def passes(seed="1"):
    return SeedRun(seed=seed, failed=False, examples=80)


STABLE, PASSED = (fails(), fails()), (passes(), passes())


@pytest.fixture
def shop():
    return Shop(TABLE | {FILE: "a = 1\n"})


def judged(shop, pull=None, tests=(PROPERTY,), **known):
    verdict = shop.judge(pull, before=listing(PROPERTY), after=listing(*tests), **known)
    return outcome(verdict), codes(verdict.faults)


def in_ci(shop, on=None, examples=9, found=FOUND):
    """A run in which the property is falsified with seed 1, unless `found` is None."""
    about = {"test": PROPERTY, "framework": "hypothesis", "version": "6", "seed": "1"}
    run = shop.run(on, properties=(PropertyRun(examples=examples, counterexample=found, **about),))
    return found and shop.fail(test=PROPERTY, run=run)


GREEN, REFUSED, RED = ("success", ""), ("failure", "falsified"), ("failure: red", "")


def test_without_the_table_nothing_is_checked():
    shop = Shop()
    in_ci(shop, pull := shop.pull(EDIT | FEATURE))
    assert judged(shop, pull) == GREEN


@table(
    "files author approver fault",
    {
        "a property, approved": (EDIT, "author", "reviewer", ""),
        "a property, approved by its author": (EDIT, "author", "author", "drift-unapproved"),
        "a property and the code": (EDIT | FEATURE, "author", "reviewer", "sealed-mixed"),
        "a property, by a bot": (EDIT, "agent[bot]", "reviewer", "drift-by-bot"),
        "the corpus, with no seal": (CORPUS, "author", "reviewer", "seal-missing"),
        "only the code": (FEATURE, "agent[bot]", "author", ""),
    },
)
def test_a_change_to(shop, files, author, approver, fault):
    assert judged(shop, shop.approve(shop.pull(files, by=author), approver))[1] == fault


def test_the_corpus_on_main_has_to_match_its_seal(shop):
    shop.push(CORPUS)
    shop.push({SEAL_PATH: write_seal(shop.git.files(shop.main, "tests/corpus")).decode()})
    assert judged(shop) == GREEN
    shop.push({"tests/corpus/large.json": "[2]\n"})
    assert judged(shop) == ("failure", "seal-mismatch")
    assert judged(shop, shop.pull()) == GREEN


@table(
    "examples expected",
    {"none": ([0], ("failure", "property-vacuous")), "some, in a re-run": ([0, 9], GREEN)},
)
def test_a_property_has_to_execute_examples(shop, examples, expected):
    for count in examples:
        in_ci(shop, examples=count, found=None)
    assert judged(shop) == expected


@table(
    "replays expected",
    {
        "not yet replayed": ([], REFUSED),
        "a stable counterexample": ([(STABLE,)], REFUSED),
        "stable, and other seeds fail too": ([(STABLE, (fails("2"),))], REFUSED),
        "stable, on this seed alone": ([(STABLE, (passes("2"),))], RED),
        "one run passed": ([((fails(), passes()),)], RED),
        "the runs shrank it differently": (
            [((fails(), fails(found=counterexample("xs=[7]", "xs=[7]"))),)],
            RED,
        ),
        "both runs passed": ([(PASSED,)], RED),
        "stable, and then replayed to green": ([(STABLE,), (PASSED,)], REFUSED),
    },
)
def test_a_counterexample_that_ci_found(shop, replays, expected):
    row = in_ci(shop, pull := shop.pull())
    for replay in replays:
        jobs.replay(shop, pull, PROPERTY, *replay, row=row)
    assert judged(shop, pull) == expected
    assert judged(shop) == judged(shop, shop.pull()) == GREEN


@table("on_main", {"a pull request": (False,), "main": (True,)})
def test_a_seed_that_failed_stands_until_a_replay_of_the_new_commit_passes(shop, on_main):
    pull = None if on_main else shop.pull()
    jobs.replay(shop, pull, PROPERTY, STABLE)
    shop.push(to=pull)
    assert judged(shop, pull) == REFUSED
    assert judged(shop, pull, tests=[TEST]) == GREEN  # the property has gone
    jobs.replay(shop, pull, PROPERTY, PASSED)
    assert judged(shop, pull) == GREEN
    shop.push(to=pull)
    assert judged(shop, pull) == GREEN


def test_a_leased_property_may_fail_in_ci(shop):
    shop.push(leases(lease(PROPERTY)))
    in_ci(shop, pull := shop.pull())
    assert judged(shop, pull) == ("neutral: owned", "")


@table(
    "others named problem",
    {
        "no replay": (None, True, "property-lease-unreplayed"),
        "a failure on one seed": ((passes("2"),), True, ""),
        "one whose counterexample it does not name": (
            (passes("2"),),
            False,
            "property-lease-unnamed",
        ),
        "a failure on every seed": ((fails("2"),), True, "property-lease-general"),
    },
)
def test_a_new_lease_of_a_property_after(shop, others, named, problem):
    if others:
        jobs.replay(shop, None, PROPERTY, STABLE, others)
    reason = f"PAY-7, {counterexample_path(PROPERTY, '1' if named else '2')}"
    [ask] = shop.judge(shop.pull(leases(lease(PROPERTY, reason=reason)))).asks
    assert codes(ask.problems) == problem


@table(
    "trouble expected",
    {
        "none is red": (lambda shop, pull: None, ""),
        "one is falsified": (in_ci, "falsified property-added-while-red"),
        "one is a red suspect": (
            lambda shop, pull: shop.flake(pull, PROPERTY),
            "property-added-while-red",
        ),
        "only a plain test is red": (lambda shop, pull: shop.flake(pull), ""),
    },
)
def test_adding_a_property_while(shop, trouble, expected):
    trouble(shop, pull := shop.approve(shop.pull(EDIT)))
    assert judged(shop, pull, tests=[PROPERTY, NEW, TEST])[1] == expected
