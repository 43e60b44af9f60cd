"""A test that changed its name or its suite."""

from flakewarden.checks.identity.trailers import Move
from flakewarden.checks.reasons import Reason
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.suspects.moves import verify
from tests.verdicts.shop import (
    FEATURE,
    FILE,
    FILES,
    OTHER,
    TEST,
    Shop,
    lease,
    leases,
    listing,
    location,
    policy,
)
from tests.verdicts.tables import outcome, table, why

RENAMED, LIVE = f"{FILE}::test_sum", "live/test_cart.py::test_total"
RENAME = {FILE: FILES[FILE].replace("test_total", "test_sum")}
NOT_HERMETIC = policy("[suites.live]\nhermetic = false")


@table(
    "old new after expected",
    {
        "a rename": (TEST, RENAMED, listing(RENAMED, OTHER), [("tests", "tests")]),
        "a folder": ("tests/", "live/", listing(LIVE), [("tests", "tests")]),
        "another suite": (
            f"tests:{TEST}",
            f"live:{LIVE}",
            listing(OTHER) | listing(LIVE, suite="live"),
            [("tests", "live")],
        ),
        "no such test": (RENAMED, TEST, listing(TEST, OTHER), "move-unknown"),
        "a copy": (TEST, RENAMED, listing(TEST, RENAMED, OTHER), "move-not-left"),
        "a deletion": (TEST, RENAMED, listing(OTHER), "move-not-arrived"),
        "onto a test that was there": (TEST, OTHER, listing(OTHER), "move-not-arrived"),
    },
)
def test_the_inventories_have_to_bear_a_move_out(old, new, after, expected):
    found = verify(Move(old, new), listing(TEST, OTHER), after, [Identity("tests", TEST)])
    assert (found.code if isinstance(found, Reason) else found[1]) == expected


@table(
    "after likely",
    {
        "another name in its file": (listing(RENAMED, OTHER), Move(TEST, RENAMED)),
        "its name in another file": (listing(LIVE, RENAMED, OTHER), Move(TEST, LIVE)),
        "two candidates": (listing(RENAMED, f"{FILE}::test_tax", OTHER), None),
        "none": (listing(OTHER), None),
    },
)
def test_a_move_that_is_not_recorded_is_a_deletion_with_a_guess(red, after, likely):
    verdict = red.judge(red.pull(RENAME), after=after)
    [reason] = verdict.suspects[0].reasons
    assert (outcome(verdict), reason.code, reason.details["move"]) == (
        "failure: red",
        "deleted",
        likely,
    )


@table(
    "files expected",
    {"alone": (RENAME, "neutral: red"), "with a feature": (RENAME | FEATURE, "failure: red")},
)
def test_a_rename_takes_its_failures_along_and_is_a_repair(red, files, expected):
    red.move(TEST, RENAMED, pull := red.pull(files))
    verdict = red.judge(pull, after=listing(RENAMED, OTHER))
    assert (outcome(verdict), verdict.suspects[0].name) == (expected, RENAMED)


def test_a_move_that_has_landed_makes_no_repair_of_later_edits_to_its_file(red):
    red.move(TEST, RENAMED)
    assert outcome(red.judge(red.pull(RENAME), after=listing(RENAMED, OTHER))) == "failure: red"


def test_a_test_that_takes_the_old_name_keeps_its_failures(red):
    red.move(TEST, RENAMED)
    assert [suspect.name for suspect in red.judge(after=listing(TEST, RENAMED)).suspects] == [TEST]


@table(
    "kind expected",
    {
        "as it was leased": ("AssertionError", "neutral: owned"),
        "anew": ("KeyError", "failure: red"),
    },
)
def test_a_lease_follows_a_test_that_fails_under_its_new_name(kind, expected):
    shop = Shop(leases(lease(locations=[location()])))
    shop.flake()
    shop.move(TEST, RENAMED)
    shop.flake(test=RENAMED, kind=kind)
    verdict = shop.judge(before={}, after=listing(RENAMED))
    assert (outcome(verdict), len(verdict.suspects[0].history.rows)) == (expected, 2)


def test_a_proof_follows_a_rename_and_so_does_a_recurrence(red):
    red.merge(red.fix())
    red.move(TEST, RENAMED)
    assert outcome(red.judge(after=listing(RENAMED))) == "success: explained"
    red.fail(test=RENAMED)
    assert why(red.judge(after=listing(RENAMED))) == "recurred"


@table(
    "base approved expected reason",
    {
        "approved": (NOT_HERMETIC, True, "success: explained", "moved"),
        "not approved": (NOT_HERMETIC, False, "failure: red", "move-needs-approval"),
        "the suite is hermetic": ({}, True, "neutral: red", ""),
    },
)
def test_a_move_into_another_suite(base, approved, expected, reason):
    shop = Shop(base)
    shop.flake()
    pull = shop.pull({FILE: "def test_empty():\n    pass\n", "live/test_cart.py": "a = 1\n"})
    shop.move(TEST, LIVE, pull, into="live", approved=approved)
    verdict = shop.judge(pull, after=listing(OTHER) | listing(LIVE, suite="live"))
    assert (outcome(verdict), why(verdict)) == (expected, reason)


@table(
    "live flakes expected",
    {
        "it is still there": (LIVE, False, "success: explained"),
        "it has left that suite": ("live/test_tax.py::test_rate", False, "failure: red"),
        "it flakes there": (LIVE, True, "failure: red"),
    },
)
def test_after_a_move_out_of_the_hermetic_suites(live, flakes, expected):
    shop = Shop(NOT_HERMETIC)
    shop.flake()
    shop.move(TEST, LIVE, into="live", approved=True)
    if flakes:
        shop.flake(test=LIVE, suite="live")
    assert outcome(shop.judge(after=listing(OTHER) | listing(live, suite="live"))) == expected
