"""Which failures make a suspect, and whom it concerns."""

from tests.verdicts.shop import FILE, OTHER, TEST, Shop, lease, leases, listing, policy
from tests.verdicts.tables import outcome, table, why

RED, GREEN = "failure: red", "success"


def test_a_failure_with_no_pass_is_the_test_jobs_business(shop):
    shop.fail()
    assert outcome(shop.judge()) == GREEN


def test_a_retry_that_passed_indicts_its_own_run(shop):
    run = shop.run()
    shop.fail(run=run, passes=(run,))
    assert outcome(shop.judge()) == RED


@table(
    "branch expected",
    {
        "the default branch": ("main", RED),
        "another judged branch": ("release", RED),
        "any other branch": ("experiment", GREEN),
    },
)
def test_a_flake_on_a_branch(shop, branch, expected):
    shop.flake(branch=branch)
    assert outcome(shop.judge()) == outcome(shop.judge(shop.pull())) == expected


@table("fork", {"the repository's own": (False,), "a fork's": (True,)})
def test_a_flake_follows_its_pull_request_and_is_everyones_once_that_merges(shop, fork):
    neighbour, pull = shop.pull(), shop.pull(fork=fork)
    shop.flake(pull)
    shop.push(to=pull)
    [suspect] = shop.judge(pull).suspects
    assert (suspect.state, suspect.wide, suspect.blocks) == ("red", False, True)
    assert outcome(shop.judge(neighbour)) == outcome(shop.judge()) == GREEN

    shop.merge(pull)

    assert outcome(shop.judge(neighbour)) == outcome(shop.judge()) == RED
    assert shop.judge().suspects[0].wide


def test_time_forgives_nothing(red):
    red.now = red.now.replace(year=2037)
    assert outcome(red.judge()) == RED


@table(
    "elsewhere name",
    {"one suite has it": (OTHER, TEST), "two suites have it": (TEST, f"tests:{TEST}")},
)
def test_a_name_gets_its_suite_only_where_it_is_shared(red, elsewhere, name):
    verdict = red.judge(after=listing(TEST) | listing(elsewhere, suite="e2e"))
    assert [suspect.name for suspect in verdict.suspects] == [name]


@table(
    "files after reason",
    {
        "skipped on main": (None, listing(OTHER, skipped=[TEST]), "skipped"),
        "gone from main": (None, listing(OTHER), "gone"),
        "its suite has not reported": (None, {}, ""),
        "deleted by a pull request": ({FILE: ""}, listing(OTHER), "deleted"),
        "not run by a pull request": ({"a.py": "a = 1\n"}, listing(OTHER), ""),
    },
)
def test_a_suspect_that_does_not_run_stays_red(red, files, after, reason):
    verdict = red.judge(files and red.pull(files), after=after)
    assert (outcome(verdict), why(verdict)) == (RED, reason)


def test_a_pull_request_is_not_blamed_for_a_test_that_had_gone_before(red):
    gone = {"before": listing(OTHER), "after": listing(OTHER)}
    [suspect] = red.judge(red.pull({FILE: ""}), **gone).suspects
    assert (suspect.reasons[0].code, suspect.addressed) == ("gone", False)


def test_what_blocks_is_listed_first_and_then_red_before_owned():
    a, b, c = (f"tests/test_{name}.py::test_it" for name in "abc")
    shop = Shop(policy('blocking = "affected"') | leases(lease(a)))
    for test in (a, b, c):
        shop.flake(test=test)
    verdict = shop.judge(shop.pull({"tests/test_c.py": "a = 1\n"}), after=listing(a, b, c))
    assert [suspect.name for suspect in verdict.suspects] == [c, b, a]
