"""The command that is printed works: on other branches, with parameters, and after a move."""

import re

from flakewarden.checks.runs.upload import CiJob
from tests.stories.driver import (
    FILE,
    FILES,
    LEASES,
    OTHER,
    POLICY,
    TEST,
    failure,
    lease_file,
    lease_row,
)

LEASE = "/flake lease test_total the order of a set"
A, B = f"{TEST}[a]", f"{TEST}[b]"
RELEASES = {POLICY: 'branches = ["release/*"]\n'}
RENAMED = {FILE: FILES[FILE].replace("test_total", "test_sum")}
MANY = [f"tests/test_{n}.py::test_{n}" for n in range(12)]


def printed(text, name=""):
    """The command that the text offers, with its blanks filled in."""
    return re.sub("<.*?>", "some words", re.search(rf"^/flake {name}.*", text, re.MULTILINE)[0])


def leased(story, *failing):
    story.repo.commit("main", lease_file(lease_row(locations=["AssertionError in test_total"])))
    story.flake("main", *failing)


def release_branch(begin):
    story = begin(RELEASES)
    story.push("release/1", {"VERSION": "1"})
    return story


def test_a_release_branch_lease_without_locations_covers_no_new_kind(begin):
    story = release_branch(begin)
    story.flake("release/1")
    pull = story.open_pr(lease_file(), base="release/1")
    story.ci(pull)
    story.land(pull)
    story.ci("release/1")
    story.flake("release/1", failure(TEST, "x", "NameError"))
    assert story.verdict("release/1") == ("failure", "1 red")


def test_the_printed_lease_frees_a_stacked_pull_request(story):
    upper = story.docs_pr(base=story.docs_pr().branch)
    story.flake()
    story.land(story.ask(upper, printed(story.summary(upper), "lease")))
    assert story.verdict(upper) == ("neutral", "1 owned")


def test_the_printed_renewal_frees_a_release_branch(begin):
    story = release_branch(begin)
    leased(story)
    pull = story.docs_pr(base="release/1")
    story.advance(days=16)
    assert story.verdict("release/1") == story.verdict(pull) == ("failure", "1 red")
    story.land(story.ask(story.expiry_issues[0], printed(story.summary(pull))))
    assert story.verdict("release/1") == ("neutral", "1 owned")
    assert story.verdict(pull) == ("neutral", "1 owned")


def test_a_lease_on_a_release_branch_keeps_its_ticket_open(begin):
    story = release_branch(begin)
    story.flake("release/1")
    story.land(story.ask(story.docs_pr(base="release/1"), LEASE))
    assert [issue.open for issue in story.expiry_issues] == [True]
    assert story.verdict("release/1") == ("neutral", "1 owned")


def test_deleting_one_case_keeps_the_lease_of_the_others(story):
    story.tests = [A, B]
    leased(story, A, B)
    pull = story.open_pr({FILE: FILES[FILE] + "CASES = ['b']\n"})
    story.ci(pull, tests=[B])
    story.land(story.ask(pull, printed(story.summary(pull), "close")))
    assert story.verdict() == story.verdict(pull) == ("neutral", "1 owned")


def test_leasing_every_case_when_one_is_leased(story):
    story.tests = [A, B]
    story.flake("main", A)
    story.land(story.ask(story.issue(), "/flake lease test_total[a] the order of a set"))
    story.flake("main", B)
    story.land(story.ask(story.issue(), LEASE))
    assert story.verdict() == ("neutral", "2 owned")


def test_a_lease_of_every_case_is_released_by_its_own_name(story):
    story.tests = [A, B]
    leased(story, A, B)
    assert "removes the lease" in story.comment(story.issue(), f"/flake release {TEST}")


def test_a_parametrised_test_moves_by_part_of_its_name(story):
    story.tests = [A, B]
    leased(story, A, B)
    pull = story.open_pr(RENAMED)
    story.ci(pull, tests=[test.replace("total", "sum") for test in story.tests])
    assert "borne out" in story.comment(pull, "/flake move test_total => test_sum")


def test_an_outage_with_no_run_link_is_offered_a_way_out(story):
    story.flake()
    story.land(story.ask(story.issue(), "/flake adopt"))
    story.tests += MANY
    client, run = story.client(story.token()), story.start_ci()
    story.upload(run)
    run.finish("success")
    client.upload(story.repo.name, story.packed(run, *MANY, ci=CiJob(run="77")))
    story.settle()
    summary = story.summary()
    assert "12 tests from one run" in summary
    assert "/flake adopt" not in summary
    story.land(story.ask(story.issue(), printed(summary, "close")))
    assert story.verdict() == ("neutral", "1 owned")


def test_the_expiry_issue_of_a_renamed_test_prints_a_command_that_works(story):
    leased(story)
    story.tests = [f"{FILE}::test_sum", OTHER]
    pull = story.open_pr(RENAMED)
    story.ci(pull)
    story.comment(pull, "/flake move test_total => test_sum")
    story.merge(pull)
    story.ci()
    [issue] = story.expiry_issues
    assert "proposes a decision" in story.comment(issue, printed(issue.body, "close"))


def test_a_lease_that_only_a_release_branch_still_has_is_released_there(begin):
    story = begin(RELEASES | lease_file())
    story.push("release/1", {"VERSION": "1"})
    story.push("main", {LEASES: None})
    story.advance(days=16)
    pull = story.docs_pr(base="release/1")
    assert story.verdict(pull) == ("failure", "1 red")
    story.merge(story.ask(pull, printed(story.summary(pull), "release")))
    assert story.verdict(pull) == ("success", "No flaky failures")
