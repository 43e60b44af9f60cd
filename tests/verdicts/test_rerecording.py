"""Failures on other bytes than a fix's parent: which a look takes in, and what it then explains."""

from dataclasses import replace

from flakewarden.checks.attempts.verdict import Rerecorded
from tests.verdicts.shop import FEATURE, FILE, FILES, FIX, Shop, claim, policy
from tests.verdicts.tables import outcome, table, why

RED, EXPLAINED = "failure: red", "success: explained"


def edit(shop, number):
    return shop.push({FILE: FILES[FILE] + f"# Edit {number}.\n"})


def planned(verdict):
    return [older.commit for older in verdict.claims[0].plan.older]


def unreached(verdict):
    found = (reason.details.get("unreached") for reason in verdict.suspects[0].reasons)
    return {one.why: list(one.rows) for one in found if one}


def rerecord(shop, pull, *, accepted=True):
    """Accepts the fix, with each pair that the verdict plans."""
    plan = shop.judge(pull).claims[0].plan
    proof = shop.prove(pull) and shop.proofs.pop()
    locations = proof.locations if accepted else ()
    pairs = (Rerecorded(older=one, message="Too few.", locations=locations) for one in plan.older)
    shop.proofs.append(replace(proof, rerecorded=tuple(pairs)))


def test_failures_with_the_same_bytes_share_a_pair_on_the_newest_commit(red):
    newest = red.push() and red.flake().run.commit
    second = edit(red, 1) and red.flake().run.commit
    edit(red, 2)
    red.flake()
    pull = red.pull(FIX, claim())
    assert planned(red.judge(pull)) == [second, newest]
    rerecord(red, pull)
    assert outcome(red.judge(pull)) == EXPLAINED


def test_a_pair_that_misses_the_bar_explains_nothing(shop):
    row = shop.flake()
    edit(shop, 1)
    rerecord(shop, pull := shop.pull(FIX, claim()), accepted=False)
    verdict = shop.judge(pull)
    assert (outcome(verdict), unreached(verdict)) == (RED, {"refused": [row]})
    assert verdict.suspects[0].beyond_fix == (row,)


def test_a_pair_explains_only_its_own_bytes_and_its_own_failure(red):
    red.flake(kind="KeyError")
    second = edit(red, 1)
    edit(red, 2)
    rerecord(red, pull := red.pull(FIX, claim()))
    red.flake(second)
    assert why(red.judge(pull)) == "fixed will-be-rerecorded other-failure"


def test_the_cap_leaves_the_oldest_bytes_and_says_so_before_the_look():
    shop = Shop(policy("[reproduce]\nmax_pairs = 2"))
    rows = [edit(shop, number) and shop.flake() for number in range(3)]
    edit(shop, "last")
    verdict = shop.judge(shop.pull(FIX, claim()))
    assert planned(verdict) == [rows[2].run.commit, rows[1].run.commit]
    assert unreached(verdict) == {"cap": [rows[0]]}


def conflicting(shop):
    return shop.flake(shop.git.add(shop.root, {"cart.py": "def total(prices):\n    return 41\n"}))


def lost(shop):
    row = shop.flake(commit := shop.git.add(shop.root, FEATURE))
    shop.git.lose(commit)
    return row


def of_a_fork(shop):
    row = shop.flake(pull := shop.pull({FILE: FILES[FILE] + "# Theirs.\n"}, fork=True))
    shop.merge(pull)
    edit(shop, 1)
    return row


@table(
    "fail known reason",
    {
        "a conflict": (conflicting, {}, "conflict"),
        "a lost commit": (lost, {}, "lost"),
        "a fork's commit": (of_a_fork, {}, "fork"),
        "no runner": (lambda s: (s.flake(), edit(s, 1))[0], {"has_runner": False}, "no-runner"),
    },
)
def test_what_no_look_can_reach_is_named_before_any_run(shop, fail, known, reason):
    row = fail(shop)
    verdict = shop.judge(shop.pull(FIX, claim()), **known)
    assert (planned(verdict), unreached(verdict)) == ([], {reason: [row]})
    assert (why(verdict), verdict.suspects[0].beyond_fix) == ("will-be-other-bytes", (row,))
