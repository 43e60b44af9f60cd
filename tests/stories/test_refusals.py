"""Archived repositories, and other refusals that asking again will not change."""

import json
from datetime import timedelta
from urllib.request import ProxyHandler, build_opener

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli.main import cli
from tests.stories.driver import RUNNER, lease_file
from tests.stories.runner import FIX, trailers

RED = ("failure", "1 red")
DOCS = {"a.md": "Words.\n"}


@pytest.fixture
def jobs(stage, monkeypatch, tmp_path):
    """Runs `flakewarden jobs` as the operator of the stories' App."""
    settings = stage.service.settings
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FLAKEWARDEN_DATA_DIR", str(settings.data_dir))
    if settings.database_url:
        monkeypatch.setenv("FLAKEWARDEN_DATABASE_URL", settings.database_url.get_secret_value())
    return lambda *words: CliRunner().invoke(cli, ["jobs", *words], catch_exceptions=False)


def refused(jobs):
    return json.loads(jobs("list", "--json").stdout)["refused"]


def calls_by_day(story, days, only=""):
    """The timer ticks every two hours. Counts each day's calls whose path has `only` in it."""
    stage, counts = story.stage, []
    for _ in range(days):
        story.hub.requests.clear()
        for _ in range(12):
            stage.clock.now += timedelta(hours=2)
            if stage.service.router.due() or stage.service.router.put_off():
                story.advance()
        counts.append(sum(only in it.path for it in story.hub.requests))
    return counts


@pytest.mark.parametrize("heard", [True, False])
def test_an_archived_repository_costs_a_call_a_day_and_resumes_when_unarchived(story, jobs, heard):
    hub, repo = story.hub, story.repo
    story.flake()
    pull = story.docs_pr()
    repo.commit(pull.branch, DOCS)
    repo.comment(pull, "author", "/flake help")
    late, hub.pending[:] = [*hub.pending], []
    hub.archive(repo)
    if heard:
        story.settle()
    hub.pending[:] = late
    story.settle()

    assert calls_by_day(story, 3) == [1, 1, 1]
    assert not repo.check(pull)
    assert story.status()["conclusion"] == "failure"
    with build_opener(ProxyHandler({})).open(f"{story.stage.url}/{repo.name}") as page:
        assert "test_total" in page.read().decode()
    assert jobs("list").exit_code == 0

    hub.archive(repo, False)
    if heard:
        story.settle()
        story.advance(minutes=3)
    else:
        hub.pending.clear()
        calls_by_day(story, 1)
    assert story.verdict(pull) == RED
    assert len(repo.comments(pull)) == 2


def test_a_repository_that_was_archived_before_the_app_came_is_never_written_to(begin):
    story = begin(install=False)
    story.hub.archive(story.repo)
    story.hub.install(story.repo)
    story.settle()
    assert not [it for it in story.hub.requests if story.repo.name in it.path]
    assert calls_by_day(story, 2) == [1, 1]

    with story.hub.lagging(story.repo):
        story.hub.archive(story.repo, False)
        story.settle()
    story.advance(seconds=5)
    assert story.repo.check("main")


def test_a_blocked_repository_is_asked_ever_less_often_and_the_operator_sees_it(begin, jobs):
    story = begin(RUNNER)
    story.flake()
    story.hub.fail(None, method="POST", path="/dispatches$")  # so this one is to be sent again
    story.repo.commit("fix", FIX, trailers())
    story.repo.open_pull("fix")
    story.stage.settle(strict=False)
    story.stage.service.engine.sweep(patient=False)
    story.settle()
    story.repo.blocked = True

    first, _, *later = calls_by_day(story, 4)

    assert first <= 50
    assert max(later) <= 12
    listed = jobs("list")
    assert listed.exit_code == 1
    assert f"work: upkeep, repository: {story.repo.name}" in listed.stdout
    assert "451 Repository access blocked" in listed.stdout
    assert story.stage.service.ledger.setbacks.count_refused() == len(refused(jobs))

    story.repo.blocked = False
    assert jobs("retry").exit_code == 0
    story.advance(minutes=1)
    assert refused(jobs) == []


def test_one_refused_check_holds_up_no_other_and_is_tried_at_once_on_news_of_it(story, jobs):
    pull = story.open_pr(DOCS)
    refusal = story.hub.fail(422, path=f"/check-runs/{story.check(pull).id}$", times=1000)
    story.flake()
    assert story.verdict(story.docs_pr()) == RED

    assert calls_by_day(story, 3, f"/check-runs/{story.check(pull).id}") == [2, 1, 1]
    assert [one["key"] for one in refused(jobs)] == [f"{story.repo.id} check {pull.head}"]

    refusal.times = 0
    story.ci(pull)
    assert story.verdict(pull) == RED
    assert refused(jobs) == []


def test_a_missing_permission_backs_off_until_it_is_granted(story, jobs):
    refusal = story.hub.fail(403, method="POST", path="/comments$|/check-runs$", times=1000)
    pull = story.open_pr(DOCS)
    story.comment(pull, "/flake help")
    story.comment(pull, "/flake status")

    assert calls_by_day(story, 3, "/check-runs")[1:] == [2, 2]  # a look, and a write
    assert [one["kind"] for one in refused(jobs)] == ["check", "comment", "comment"]

    assert jobs("drop", refused(jobs)[-1]["key"]).stdout == "Dropped.\n"
    refusal.times = 0
    story.hub.accept_permissions(story.repo)
    story.settle()
    story.advance(seconds=5)
    assert story.repo.check(pull)
    assert len(story.repo.comments(pull)) == 3
    assert refused(jobs) == []


@pytest.mark.parametrize(("status", "exit_code"), [(410, 0), (403, 1)], ids=["off", "refused"])
def test_an_issue_that_cannot_be_opened_is_not_tried_with_each_push(story, jobs, status, exit_code):
    refusal = story.hub.fail(status, method="POST", path="/issues$", times=1000)
    story.push("main", lease_file())
    story.advance(hours=1)
    story.push("main", DOCS)
    story.hub.requests.clear()
    for number in range(2):
        story.push("main", {"a.md": f"Take {number}.\n"})
    assert not [it for it in story.hub.requests if it.path.endswith("/issues")]
    assert (len(refused(jobs)), jobs("list").exit_code) == (1, exit_code)

    refusal.times = 0
    story.advance(days=1)
    assert (len(story.expiry_issues), refused(jobs)) == (1, [])
