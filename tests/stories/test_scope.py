"""Whom a suspect blocks."""

import random

import pytest
import yaml

from flakewarden.bot.runner.client import encode
from flakewarden.bot.shipped import shipped
from tests.stories.driver import POLICY, TEST, failure

RED, GREEN = ("failure", "1 red"), ("success", "No flaky failures")
LISTED = ("success", "1 flaky in pull requests")
CHANGE = {"cart.py": "total = sum\n"}


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_flake_that_a_pull_request_brings_blocks_only_it_until_it_merges(story, method):
    story.ci()
    neighbour, pull = story.docs_pr(), story.open_pr(CHANGE)
    story.flake(pull)
    assert story.verdict(pull) == RED
    assert "only this pull request" in story.summary(pull)
    assert (story.verdict(neighbour), story.verdict()) == (GREEN, LISTED)

    story.push(pull.branch, {"more.py": "a = 1\n"})
    story.ci(pull)
    assert story.verdict(pull) == RED

    story.merge(pull, method)
    assert story.verdict(neighbour) == RED
    story.ci()
    assert story.verdict() == RED


def test_closing_a_pull_request_and_opening_another_sheds_nothing(story):
    first = story.open_pr(CHANGE)
    story.flake(first)
    story.amend(first, {"more.py": "a = 1\n"})
    story.repo.close_pull(first)
    second = story.repo.open_pull(first.branch)
    story.ci(second)
    assert story.verdict(second) == RED


def test_a_flake_follows_a_stacked_pull_request_into_the_one_below(story):
    story.ci()
    below = story.open_pr({"feature.py": "a = 1\n"})
    above = story.open_pr(CHANGE, base=below.branch)
    story.flake(above)
    story.merge(above)
    story.ci(below)
    assert story.verdict(below) == RED
    assert story.verdict() == LISTED


def test_a_flake_on_main_fails_the_open_pull_requests_without_a_push(story):
    pull = story.docs_pr()
    story.flake()
    assert story.verdict(pull) == RED


def test_a_flake_on_an_unjudged_branch_concerns_nobody_else(begin):
    story = begin({POLICY: 'branches = ["release/*"]\n'})
    story.push("experiment", CHANGE)
    story.flake("experiment")
    assert story.repo.check("experiment") is None
    assert story.verdict() == ("neutral", "No test results for this commit")

    story.push("release/1", {"version.py": "one = 1\n"})
    story.flake("release/1")
    assert story.verdict("release/1") == story.verdict() == RED


def test_the_merge_queue_gets_its_check_with_the_permissions_of_the_manifest(story):
    assert yaml.safe_load(shipped("app.yml"))["default_permissions"]["merge_queues"] == "read"
    pull, other = story.open_pr(CHANGE), story.docs_pr()
    story.ci(pull)
    group = story.enqueue(pull)
    run = story.start_ci(group)
    story.settle()
    assert story.check(group).status == "in_progress"
    story.upload(run)
    run.finish()
    story.settle()
    assert story.verdict(group) == GREEN

    story.ci(run, TEST)

    assert story.verdict(group) == story.verdict(pull) == RED
    assert story.verdict(other) == GREEN
    story.repo.dequeue(group)
    again = story.enqueue(pull)
    story.ci(again)
    assert story.verdict(again) == RED


def test_a_failure_that_a_requeue_got_past_is_unconfirmed(story):
    pull = story.open_pr(CHANGE)
    story.ci(pull)
    story.push("main", {"first.py": "a = 1\n"})
    group = story.enqueue(pull)
    story.ci(group, TEST)
    story.repo.dequeue(group)
    story.push("main", {"other.py": "a = 1\n"})
    again = story.enqueue(pull)
    story.ci(again)
    assert story.verdict(again) == ("success", "1 unconfirmed")
    story.repo.land(again)
    story.settle()
    assert story.verdict() == ("success", "1 unconfirmed")


def test_a_fork_cannot_indict_a_test_for_everyone(story, tmp_path):
    main = story.ci()
    pull = story.open_pr(CHANGE, by="stranger", fork=True)
    run = story.start_ci(pull)
    lie = story.packed(main, failure(retried=True))  # main's commit, tree and branch
    (tmp_path / "lie.json.gz").write_bytes(encode(lie))
    run.upload_artifact("flakewarden-test", tmp_path)
    run.finish()
    story.settle()
    assert story.verdict(pull) == RED
    assert story.verdict() == story.verdict(story.docs_pr()) == GREEN


@pytest.mark.parametrize("seed", range(3))
def test_events_doubled_and_out_of_order_end_the_same(story, seed):
    chance, held = random.Random(seed), []

    def unruly(deliveries):
        everything = [*held, *deliveries, *deliveries]
        chance.shuffle(everything)
        held[:] = everything[::2]
        return everything[1::2]

    story.order = unruly
    neighbour, pull = story.docs_pr(), story.open_pr(CHANGE)
    story.flake(pull)
    story.merge(pull)
    story.ci()
    story.order = lambda deliveries: [*deliveries, *(held.pop() for _ in range(len(held)))]
    story.settle()

    assert story.verdict(neighbour) == story.verdict() == RED
    assert story.status()["suspects"][0]["failed"] == 1
    assert len(story.check().annotations) == 1
