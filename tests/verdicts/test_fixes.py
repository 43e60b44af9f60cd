"""The first five conditions under which a reproduced fix explains a failure."""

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
    listing,
    policy,
)
from tests.verdicts.tables import outcome, table, why

RED, EXPLAINED = "failure: red", "success: explained"
CART, FIXED = FILES["cart.py"], FIX["cart.py"]
LENIENT = policy('older_failures = "explain"')


def said(verdict):
    return outcome(verdict), why(verdict)


@table(
    "files causes refusal",
    {
        "code": (FIX, "cart.py", None),
        "code in one of two causes": (FIX, f"cart.py, {FILE}", None),
        "a new file": (FEATURE, "feature.py", None),
        "only a comment": ({"cart.py": "# Fixed.\n" + CART}, "cart.py", "not-semantic"),
        "only layout": ({"cart.py": CART.replace("(set", "( set")}, "cart.py", "not-semantic"),
        "only a type": ({"cart.py": CART.replace("):", ") -> int:")}, "cart.py", "not-semantic"),
        "only what is not declared": (FEATURE, "cart.py", "not-semantic"),
        "also a cause that no reader judges": (
            FIX | {"run.odd": "true\n"},
            "cart.py, run.odd",
            "cause-unjudged",
        ),
    },
)
def test_1_even_with_a_proof_code_has_to_change(red, files, causes, refusal):
    verdict = red.judge(red.prove(red.pull(files, claim(causes=causes))))
    obstacle = verdict.claims[0].obstacle
    assert (obstacle and obstacle.code, outcome(verdict)) == (
        refusal,
        RED if refusal else EXPLAINED,
    )


@table(
    "proven expected",
    {"none": (None, RED), "one for another test": (OTHER, RED), "one for it": (TEST, EXPLAINED)},
)
def test_2_a_reproduction_has_to_be_accepted(red, proven, expected):
    pull = red.pull(FIX, claim(TEST, OTHER))
    if proven:
        red.prove(pull, proven)
    assert outcome(red.judge(pull)) == expected


def test_2_a_proof_is_for_every_case_of_its_test_and_for_no_other_suite(shop):
    shop.flake(test=f"{TEST}[a]")
    shop.flake(suite="e2e")
    verdict = shop.judge(shop.fix(), after=listing(f"{TEST}[a]"))
    states = {suspect.history.identity.suite: suspect.state for suspect in verdict.suspects}
    assert states == {"tests": "explained", "e2e": "red"}


@table(
    "base edited explained",
    {
        "a cause": ({}, "cart.py", False),
        "the test's file": ({}, FILE, False),
        "a module that is not declared": ({}, "tax.py", True),
        "a cause, where older failures are explained": (LENIENT, "cart.py", True),
        "the test's file, where older failures are explained": (LENIENT, FILE, True),
    },
)
def test_3_an_edit_between_the_failure_and_the_fix(base, edited, explained):
    shop = Shop(base)
    row = shop.flake()
    shop.push({edited: FILES.get(edited, "") + "# Edited since.\n"})
    pull = shop.pull({"cart.py": FIXED + "# Edited since.\n" * (edited == "cart.py")}, claim())
    foretold, proven = shop.judge(pull), shop.judge(shop.prove(pull))
    assert said(foretold) == (RED, "" if explained else "will-be-rerecorded")
    assert said(proven) == ((EXPLAINED, "fixed") if explained else (RED, "will-be-rerecorded"))
    assert [older.commit for older in foretold.claims[0].plan.older] == [row.run.commit] * (
        not explained
    )


def test_3_the_decision_on_other_bytes_may_come_with_the_fix(red):
    red.push({"cart.py": CART + "# Edited since.\n"})
    older = [row.id for row in red.rows["tests", TEST]]
    red.flake()
    pull = red.fix(FIX | decisions({"test_id": TEST, "failures": older}))
    assert said(red.judge(pull)) == (RED, "fixed other-bytes")
    assert said(red.judge(red.approve(pull))) == (EXPLAINED, "decided fixed")


def test_3_the_bytes_of_a_lost_commit_are_other_bytes(shop):
    lost = shop.git.add(shop.root, FEATURE)
    shop.flake(lost, kind="KeyError")
    pull = shop.fix()
    assert said(shop.judge(pull)) == (RED, "other-failure")
    shop.git.lose(lost)
    assert said(shop.judge(pull)) == (RED, "other-bytes")


def test_3_a_failure_with_the_fix_in_place_is_no_older_failure():
    shop = Shop(LENIENT)
    shop.merge(shop.fix())
    shop.flake(kind="KeyError")
    verdict = shop.judge()
    assert (said(verdict), verdict.suspects[0].beyond_fix) == ((RED, ""), ())


@table(
    "failure reproduced same",
    {
        "the same": ({}, {}, True),
        "another location": ({}, {"kind": "KeyError"}, False),
        "another message": ({}, {"said": "the cart is locked"}, False),
        "another message, where messages vary": ({}, {"said": "40 == 42", "varies": True}, True),
        "another location, where messages vary": ({}, {"kind": "KeyError", "varies": True}, False),
        "a retry that left no text": ({"has_text": False}, {"kind": "KeyError"}, True),
    },
)
def test_4_it_has_to_be_the_same_failure(shop, failure, reproduced, same):
    shop.flake(**failure)
    verdict = shop.judge(shop.fix(**reproduced))
    assert said(verdict) == ((EXPLAINED, "fixed") if same else (RED, "other-failure"))


@table(
    "pushed expected",
    {
        "another file": (FEATURE, (EXPLAINED, "fixed")),
        "a comment in the cause": ({"cart.py": FIXED + "# Why.\n"}, (EXPLAINED, "fixed")),
        "other code in the cause": ({"cart.py": "total = max\n"}, (RED, "")),
    },
)
def test_5_a_push_to_the_fixs_pull_request(red, pushed, expected):
    red.push(pushed, to=(pull := red.fix()))
    assert said(red.judge(pull)) == expected


def test_5_a_fix_that_has_changed_and_is_claimed_no_more(red):
    pull = red.fix()
    pull.head = red.git.add(pull.start, {"cart.py": "total = max\n"})
    assert said(red.judge(pull)) == (RED, "fix-changed")


def test_5_amending_the_message_or_rebasing_keeps_a_proof(red):
    pull = red.fix()
    pull.start = red.push()
    pull.head = red.git.add(pull.start, FIX, claim().replace("Fix", "Mend"))
    assert said(red.judge(pull)) == (EXPLAINED, "fixed")


def test_5_a_fix_explains_nothing_elsewhere_until_it_lands_and_then_needs_no_rebase(red):
    neighbour, pull = red.pull(), red.fix()
    assert said(red.judge()) == said(red.judge(neighbour)) == (RED, "fix-absent")
    red.merge(pull)
    assert said(red.judge()) == said(red.judge(neighbour)) == (EXPLAINED, "fixed")


@table(
    "text expected",
    {
        "the cause is rewritten": ("import math\n\ntotal = math.fsum\n", (EXPLAINED, "fixed")),
        "the cause gains a function": (FIXED + "\n\ndef tax():\n    pass\n", (EXPLAINED, "fixed")),
        "the fix is reverted": (CART, (RED, "fix-reverted")),
        "it is reverted beside another edit": ("import math\n\n\n" + CART, (RED, "fix-reverted")),
        "it is reverted, and the line above is edited": (
            CART.replace("(prices):", "(prices=()):"),
            (RED, "fix-reverted"),
        ),
    },
)
def test_5_a_change_to_a_landed_fix_before_and_after_it_merges(red, text, expected):
    red.merge(red.fix())
    later = red.pull({"cart.py": text})
    assert said(red.judge(later)) == expected
    red.merge(later)
    assert said(red.judge()) == expected


def test_5_a_fix_that_was_pushed_straight_to_main_is_there_by_ancestry(red):
    red.push(FIX, claim())
    red.prove()
    red.push({"cart.py": "import math\n\ntotal = math.fsum\n"})
    assert said(red.judge()) == (EXPLAINED, "fixed")
