"""What counts as a claimed fix, how far it has come, and which look is next."""

from flakewarden.checks.attempts import read_bundle
from tests.attempts import attempt_files, results
from tests.verdicts import jobs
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
from tests.verdicts.tables import codes, outcome, table

SHIM = policy(f'[[shims]]\npath = "shim.py"\nsha256 = "{"0" * 64}"\ntests = ["{TEST}"]')
ANOTHER_FIX = {"cart.py": "total = sum\n"}


def stage(verdict):
    [state] = verdict.claims
    return state.stage.code, state.number


@table(
    "message body claims warning",
    {
        "in a commit": (claim(), "", 1, ""),
        "in the description": ("Change", claim(), 1, ""),
        "in both": (claim(), claim(), 1, ""),
        "for two tests": (claim(TEST, OTHER), "", 2, ""),
        "with no mechanism": (f"Fix\n\nFlake-cause: {TEST} => cart.py", "", 0, "malformed-claim"),
        "of a commit that is not there": (claim(causes="cart.py @ abcdef0"), "", 0, "unknown-fix"),
    },
)
def test_a_claim(red, message, body, claims, warning):
    verdict = red.judge(red.pull(FIX, message, body=body))
    assert (len(verdict.claims), codes(verdict.notes)) == (claims, warning)


def test_a_commit_declares_itself_or_the_one_it_names_and_a_description_the_whole(red):
    def pinned():
        [state] = red.judge(pull).claims
        return state.claim.parent, state.claim.fix

    pull = red.pull(ANOTHER_FIX)
    first, second = pull.head, red.push(FIX, claim(), to=pull)
    assert pinned() == (first, second)
    red.push(FEATURE, claim(causes=f"cart.py @ {second[:8]}"), to=pull)
    assert pinned() == (first, second)
    pull.body = claim()
    assert pinned() == (red.main, pull.head)


@table(
    "files message follows",
    {
        "changes the cause": (ANOTHER_FIX, "Review", True),
        "changes the cause, and claims it again": (ANOTHER_FIX, claim(), True),
        "adds a comment to the cause": ({"cart.py": FIX["cart.py"] + "# Why.\n"}, "Review", False),
        "changes another file": (FEATURE, "Review", False),
    },
)
def test_a_claim_follows_a_later_commit_that(red, files, message, follows):
    pull = red.fix()
    first, second = pull.head, red.push(files, message, to=pull)
    [state] = red.judge(pull).claims
    assert (state.claim.parent, state.claim.fix) == (red.main, second if follows else first)
    assert state.stage.code == ("look-due" if follows else "attempt-trusted")


@table("amended", {"claimed in the description": (False,), "amended into its commit": (True,)})
def test_a_fix_of_a_pull_requests_own_flake_is_held_against_the_head_that_failed(shop, amended):
    pull = shop.pull({"cart.py": "total = max\n"})
    failed = shop.flake(pull).run.commit
    if amended:
        pull.head = shop.git.add(pull.start, FIX, claim())
    else:
        pull.body = shop.push(FIX, to=pull) and claim()
    [state] = shop.judge(pull).claims
    assert (state.claim.parent, state.claim.fix, state.plan.older) == (failed, pull.head, ())
    shop.flake()
    assert shop.judge(pull).claims[0].claim.parent == pull.start


def test_the_review_holds_a_look_back_until_a_second_person_accepts(red):
    pull = red.pull(FIX | {FILE: FILES[FILE].replace("assert total([1]) == 1", "pass")}, claim())
    assert stage(red.judge(pull)) == ("review-blocks", 1)
    assert stage(red.judge(red.approve(pull, "author"))) == ("review-blocks", 1)
    [state] = red.judge(red.approve(pull, "reviewer")).claims
    assert (state.stage.code, state.plan.accepted_by) == ("look-due", "reviewer")


def test_looks_follow_a_renamed_test(red):
    jobs.look(red, red.pull(ANOTHER_FIX, claim()), "refused")
    red.move(TEST, new := f"{TEST}s")
    listed = {"before": listing(new), "after": listing(new)}
    assert stage(red.judge(red.pull(FIX, claim(new)), **listed)) == ("look-due", 2)


def test_on_main_a_claim_matters_only_while_its_test_is_unexplained(red):
    red.push(FIX, claim(TEST, OTHER))
    assert [state.identity.test for state in red.judge().claims] == [TEST]
    red.prove()
    assert red.judge().claims == ()


@table(
    "pull known expected",
    {
        "nothing is in its way": ({}, {}, "look-due"),
        "its test has never failed": ({"message": claim(OTHER)}, {}, "look-due"),
        "it names its suite": ({"message": claim(f"tests:{OTHER}")}, {}, "look-due"),
        "no report lists its test": ({"message": claim(f"{TEST}s")}, {}, "claim-unknown-test"),
        "no code changes": (
            {"files": {"cart.py": FILES["cart.py"] + "# Fixed.\n"}},
            {},
            "not-semantic",
        ),
        "there is no runner": ({}, {"has_runner": False}, "no-runner"),
        "it is a fork's": ({"fork": True}, {}, "fork-needs-command"),
        "50 runs should fail three times": ({}, {"runs_each": 16}, "look-due"),
        "they should fail less often": ({}, {"runs_each": 17}, "hopeless"),
    },
)
def test_before_any_look(red, pull, known, expected):
    verdict = red.judge(red.pull(**{"files": FIX, "message": claim()} | pull), **known)
    assert stage(verdict) == (expected, 1)


@table(
    "base mechanism expected",
    {
        "a registered shim": (SHIM, None, "look-due"),
        "a diagnosis": ({}, "clock", "look-due"),
        "a diagnosis that found nothing": ({}, None, "hopeless"),
        "a policy of more runs": (policy("[reproduce]\nmin_runs = 500"), None, "look-due"),
    },
)
def test_a_rare_failure_with(base, mechanism, expected):
    shop = Shop(base)
    shop.flake()
    jobs.diagnose(shop, mechanism=mechanism)
    assert stage(shop.judge(shop.pull(FIX, claim()), runs_each=100)) == (expected, 1)


@table(
    "looks expected",
    {
        "queued": (["queued"], ("look-queued", 1)),
        "never started": (["not-started"], ("look-not-started", 1)),
        "never taken": (["unclaimed"], ("look-unclaimed", 1)),
        "running": (["running"], ("look-running", 2)),
        "lost": (["lost"], ("look-lost", 2)),
        "rejected": (["rejected"], ("look-rejected", 2)),
        "refused twice": (["refused", "refused"], ("look-refused", 3)),
        "refused, and queued again": (["refused", "queued"], ("look-queued", 2)),
        "refused, and then accepted": (["refused", "accepted"], ("look-accepted", 1)),
        "accepted, and then refused": (["accepted", "refused"], ("look-refused", 2)),
    },
)
def test_a_look_counts_from_when_a_runner_takes_it(red, looks, expected):
    pull = red.pull(FIX, claim())
    for ended in looks:
        jobs.look(red, pull, ended)
    assert stage(red.judge(pull)) == expected


@table(
    "earlier number",
    {
        "the same test": ({}, 2),
        "one of its cases": ({"test": f"{TEST}[a]"}, 2),
        "another test": ({"test": OTHER}, 1),
        "its namesake in another suite": ({"suite": "e2e"}, 1),
        "the same test, given back": ({"given_back": True}, 1),
    },
)
def test_a_refused_look_at_another_fix_of(red, earlier, number):
    jobs.look(red, red.pull(ANOTHER_FIX, claim()), "refused", **earlier)
    assert stage(red.judge(red.pull(FIX, claim()))) == ("look-due", number)


@table(
    "looks reset expected",
    {
        "nineteen": (19, False, ("look-due", 20)),
        "twenty": (20, False, ("too-many-looks", 21)),
        "twenty, and a decision": (20, True, ("look-due", 1)),
    },
)
def test_after_twenty_looks_it_takes_a_decision(red, looks, reset, expected):
    earlier = red.pull(ANOTHER_FIX, claim())
    for _ in range(looks):
        jobs.look(red, earlier, "refused")
    if reset:
        red.push(decisions({"test_id": TEST, "reset_looks": True}))
    assert stage(red.judge(red.pull(FIX, claim()))) == expected


def test_a_committed_attempt_counts_beside_the_runners(red):
    jobs.look(red, pull := red.pull(FIX, claim()), "refused")
    committed = read_bundle(attempt_files(results(1), test=TEST))
    assert stage(red.judge(pull, committed=committed)) == ("look-refused", 3)


def test_a_proof_that_no_look_gave_is_a_trusted_attempts(red):
    verdict = red.judge(red.fix())
    assert (outcome(verdict), stage(verdict)) == ("success: explained", ("attempt-trusted", 1))
