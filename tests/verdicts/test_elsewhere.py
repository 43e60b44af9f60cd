"""What a flake in a pull request means for the rest of the repository."""

from dataclasses import replace

from flakewarden.checks.runs.upload import Failure
from flakewarden.checks.verdict.lease_drafts import locations_of
from tests.verdicts import jobs
from tests.verdicts.shop import FILE, FILES, OTHER, TEST, decisions, lease, leases, listing
from tests.verdicts.tables import outcome, table

RED, LISTED, GREEN = "failure: red", "success, listed", "success"
NEW = f"{FILE}::test_new"
WITH_NEW = {FILE: FILES[FILE] + "\n\ndef test_new():\n    assert total([]) == 0\n"}


def on_main(shop, **facts):
    verdict = shop.judge(**facts)
    return outcome(verdict) + ", listed" * len(verdict.elsewhere)


@table(
    "pull test facts expected",
    {
        "a test that main has": ({}, TEST, {}, LISTED),
        "one that main has never reported": ({}, TEST, {"before": {}, "after": {}}, LISTED),
        "one that main has since deleted": ({}, TEST, {"after": listing(OTHER)}, GREEN),
        "a test that the pull request adds": ({"files": WITH_NEW}, NEW, {}, GREEN),
        "the same, with no report of main": (
            {"files": WITH_NEW},
            NEW,
            {"before": {}, "after": {}},
            GREEN,
        ),
        "a fork's": ({"fork": True}, TEST, {}, GREEN),
    },
)
def test_a_flake_in_one_pull_request(shop, pull, test, facts, expected):
    shop.flake(shop.pull(**pull), test)
    assert on_main(shop, **facts) == expected
    bystander = shop.judge(shop.pull())
    assert (outcome(bystander), bystander.elsewhere) == (GREEN, ())


@table(
    "first second failure expected",
    {
        "the same failure": ({}, {}, {}, RED),
        "another message": ({}, {}, {"said": "None is not 42"}, LISTED),
        "another location": ({}, {}, {"kind": "KeyError"}, LISTED),
        "a retry that left no text": ({}, {}, {"has_text": False}, LISTED),
        "related pull requests": ({"related": "a"}, {"related": "a"}, {}, LISTED),
        "one is a fork's": ({}, {"fork": True}, {}, LISTED),
        "both are forks'": ({"fork": True}, {"fork": True}, {}, GREEN),
    },
)
def test_a_flake_in_two_pull_requests(shop, first, second, failure, expected):
    shop.flake(shop.pull(**first))
    shop.flake(shop.pull(**second), **failure)
    assert on_main(shop) == expected
    assert outcome(shop.judge(shop.pull())) == (RED if expected == RED else GREEN)


def test_one_assertion_that_observed_two_values_is_one_failure(shop):
    for said in ("'pending' == 'done'", "'running' == 'done'"):
        shop.flake(shop.pull(), said=said, assertion="state == 'done'")
    assert on_main(shop) == RED


def test_a_lease_is_drafted_for_the_listed_flake_and_not_for_a_later_breakage(shop):
    row = shop.flake(shop.pull())
    shop.fail(shop.pull(), kind="NameError")
    assert locations_of([], shop.facts().histories) == (row.location,)


def test_twice_in_one_pull_request_is_once(shop):
    shop.flake(pull := shop.pull())
    shop.push(to=pull)
    shop.flake(pull)
    assert on_main(shop) == LISTED


def test_a_forks_pass_does_not_indict_for_the_repository(shop):
    fork = shop.pull(fork=True)
    for _ in range(2):
        shop.fail(shop.pull(), passes=(shop.run(fork),))
    assert on_main(shop) == GREEN


def test_a_new_test_that_two_pull_requests_copy_stays_theirs(shop):
    for _ in range(2):
        shop.flake(shop.pull(WITH_NEW), NEW)
    assert on_main(shop) == GREEN


@table(
    "second expected",
    {"the same failure": ({}, RED), "another message": ({"said": "None is not 42"}, LISTED)},
)
def test_an_episode_in_each_of_two_pull_requests(shop, second, expected):
    shop.episode(one := shop.pull())
    assert on_main(shop) == GREEN
    shop.episode(other := shop.pull(), **second)
    assert outcome(shop.judge(one)) == outcome(shop.judge(other)) == RED
    assert on_main(shop) == expected


def test_deleting_the_test_on_main_does_not_end_what_two_pull_requests_saw(shop):
    for _ in range(2):
        shop.flake(shop.pull())
    shop.push({FILE: ""})
    assert on_main(shop, before=listing(OTHER), after=listing(OTHER)) == RED


@table("pulls after", {"one pull request": (1, GREEN), "two": (2, "success: explained")})
@table("how", {"a fix": ("fix",), "a decision": ("decision",), "a lease": ("lease",)})
def test_the_ways_out(shop, pulls, how, after):
    rows = [shop.flake(shop.pull()) for _ in range(pulls)]
    if how == "fix":
        shop.merge(shop.fix())
    elif how == "decision":
        shop.push(decisions({"test_id": TEST, "failures": [row.id for row in rows]}))
    else:
        shop.push(leases(lease()))
    assert on_main(shop) == ("neutral: owned" if how == "lease" else after)


def test_a_pull_request_that_brings_a_fixed_flake_back_blocks_only_itself(shop):
    shop.flake(shop.pull())
    shop.merge(shop.fix())
    shop.flake(again := shop.pull())
    assert outcome(shop.judge(again)) == RED
    assert on_main(shop) == "success: explained, listed"


@table(
    "alone in_suite failures expected",
    {
        "it flakes there": (0, 3, (), RED),
        "it never fails there": (0, 0, (), LISTED),
        "it cannot run alone": (10, 0, (), LISTED),
        "it flakes in another way": (2, 0, (Failure(test=TEST, message="OSError: full"),), LISTED),
    },
)
def test_measured_on_the_base(shop, alone, in_suite, failures, expected):
    jobs.measure(shop, shop.flake(shop.pull()), alone, in_suite)
    [job] = shop.jobs
    found = job.result.measurements[0].model_copy(update={"failures": failures})
    shop.jobs = [replace(job, purpose="base", result=replace(job.result, measurements=(found,)))]
    assert on_main(shop) == expected
