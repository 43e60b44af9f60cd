"""Plain breakage of a test that was once fixed is no recurrence."""

import pytest

from tests.verdicts.shop import FILE, FILES, OTHER, TEST, claim, listing
from tests.verdicts.tables import outcome, table, why

EXPLAINED, RECURRED = ("success: explained", "fixed"), ("failure: red", "recurred")
BROKEN, MENDED = {"rates.py": "rate = 2\n"}, {"rates.py": "rate = 1\n"}


@pytest.fixture
def fixed(red):
    red.merge(red.fix())
    red.push(MENDED)
    red.push(BROKEN)
    return red


def said(verdict):
    return outcome(verdict), why(verdict)


@table(
    "runs expected",
    {"once": (1, RECURRED), "twice": (2, RECURRED), "three times": (3, EXPLAINED)},
)
def test_failing_on_one_tree_with_no_pass(fixed, runs, expected):
    for _ in range(runs):
        fixed.fail()
    assert said(fixed.judge()) == said(fixed.judge(fixed.pull())) == expected


def test_steady_breakage_lasts_over_later_commits_until_the_test_passes(fixed):
    broken, later, _ = fixed.main, fixed.push(), fixed.push()
    passed = fixed.run()
    for commit in (broken, broken, broken, later):
        fixed.fail(commit, ended=True, went_away=passed)
    assert why(fixed.judge()) == "fixed"
    fixed.push()
    fixed.fail()
    assert why(fixed.judge()) == "recurred"
    for _ in range(2):
        fixed.fail()
    fixed.push()
    fixed.fail()
    assert why(fixed.judge()) == "fixed"


def test_retries_in_one_run_and_other_variants_do_not_make_it_steady(fixed):
    run = fixed.run()
    for _ in range(3):
        fixed.fail(run=run)
    for variant in ("macos", "windows"):
        fixed.fail(run=fixed.run(variant=variant))
    assert said(fixed.judge()) == RECURRED


def test_a_forks_word_does_not_make_it_steady(fixed):
    tree, fork = fixed.fail().run.tree, fixed.pull(fork=True)
    for _ in range(2):
        fixed.fail(run=fixed.run(fork, tree=tree))
    assert said(fixed.judge()) == RECURRED


def test_one_pass_after_steady_failure_shows_the_flake(fixed):
    passed = fixed.run()
    for _ in range(3):
        fixed.fail(passes=(passed,), ended=True)
    assert said(fixed.judge()) == RECURRED


def test_breakage_over_several_commits_is_mended_and_then_happens_again(fixed):
    for _ in range(2):
        fixed.fail(ended=True)
        fixed.push()
        fixed.fail(ended=True)
        fixed.push(MENDED)
        assert said(fixed.judge()) == EXPLAINED
        fixed.push(BROKEN)


def test_a_mended_commit_that_is_run_again_is_still_breakage(fixed):
    broken = fixed.fail(ended=True).run.commit
    fixed.push(MENDED)
    fixed.fail(broken)
    assert said(fixed.judge()) == EXPLAINED
    fixed.fail(broken, ended=True, went_away=fixed.run())
    assert why(fixed.judge()) == "fixed"


def test_going_away_with_no_fix_in_sight_is_a_recurrence(fixed):
    fixed.episode(ended=True)
    assert why(fixed.judge()) == "recurred"


def test_a_sure_recurrence_is_named_before_one_that_may_be_breakage(fixed):
    fixed.fail()
    fixed.push()
    sure = fixed.flake()
    [reason] = fixed.judge().suspects[0].reasons
    assert reason.details["again"].row == sure


def test_breakage_that_a_pull_request_mends_is_not_even_a_possible_recurrence(fixed):
    fixed.fail(pull := fixed.pull(), ended=True)
    fixed.push(to=pull)
    assert said(fixed.judge(pull)) == EXPLAINED


@table(
    "change expected",
    {
        "a revert": ({}, EXPLAINED),
        "a fix forward": ({"files": {"rates.py": "rate = 3\n"}}, EXPLAINED),
        "a revert of an earlier commit of the push": ({"later": True}, EXPLAINED),
        "another change to that one's file": (
            {"later": True, "files": {"rates.py": "rate = 3\n"}},
            RECURRED,
        ),
        "a change to the test": ({"files": {FILE: f"{FILES[FILE]}\nRATE = 2\n"}}, EXPLAINED),
        "a bystander": ({"files": {"other.py": "a = 1\n"}}, RECURRED),
        "one in which it still fails": ({"fails": True}, RECURRED),
        "one that skips it": ({"after": listing(OTHER, skipped=[TEST])}, RECURRED),
        "one that ran in another variant": ({"variant": "macos"}, RECURRED),
        "one from before the breakage": ({"stale": True}, RECURRED),
        "a claimed fix": ({"message": claim(causes="rates.py")}, RECURRED),
    },
)
def test_a_pull_request_while_a_lone_failure_is_open_on_main(fixed, change, expected):
    if change.get("later"):
        fixed.push()
    fixed.fail()
    pull = fixed.pull(change.get("files", MENDED), change.get("message", "Change"))
    if change.get("stale"):
        pull.start = pull.head = fixed.git.commit(fixed.main).parents[0]
        fixed.push({"rates.py": "rate = 3\n"}, to=pull)
    run = fixed.run(pull, variant=change.get("variant", "linux"))
    if change.get("fails"):
        fixed.fail(run=run)
    verdict = fixed.judge(pull, after=change.get("after", listing(TEST, OTHER)))
    assert outcome(verdict) == expected[0]
    assert said(fixed.judge()) == RECURRED
