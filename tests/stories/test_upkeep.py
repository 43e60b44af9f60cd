"""What keeps the App right: missed webhooks, failed jobs, and repositories that move or leave."""

from datetime import UTC, datetime, timedelta

import pytest

from flakewarden.bot.queue.stored import FINISHED_KEPT
from flakewarden.bot.runner.client import AppError
from tests.stories.driver import RUNNER, TEST
from tests.stories.runner import FIX, trailers

RED = ("failure", "1 red")


@pytest.fixture
def listed(story):
    """Only this story's deliveries are in GitHub's log."""
    story.hub.tries.clear()
    story.stage.service.ledger.moments.put(["deliveries"], story.stage.clock.now)
    return story


def repair(story):
    """Returns what the App asked GitHub to resend, and leaves it pending."""
    story.stage.service.engine.repair()
    return [delivery.name for delivery in story.hub.pending]


def miss_a_command(story):
    issue = story.issue()
    story.repo.comment(issue, "author", "/flake help")
    story.hub.drop(story.hub.pending[-1])
    return issue


def test_only_what_was_never_stored_is_asked_for_again(listed):
    issue = miss_a_command(listed)
    for _ in range(110):  # it is on the second page
        listed.repo.comment(issue, "author", "Chatter.")
    listed.flake()

    assert repair(listed) == ["issue_comment.created"]
    listed.settle()

    assert [one.author for one in listed.repo.comments(issue)].count(listed.hub.bot) == 1
    assert repair(listed) == []


def test_a_delivery_that_keeps_failing_is_asked_for_ever_more_slowly_and_for_three_days(listed):
    miss_a_command(listed)
    began, asked = listed.stage.clock.now, []
    for hours in (0, 1, 1.5, 2, 3, 4, 40, 73, 200):
        listed.stage.clock.now = began + timedelta(hours=hours)
        if repair(listed):
            asked.append(hours)
            listed.hub.drop(listed.hub.pending[0])
    assert asked == [0, 1, 2, 4, 40]


def test_what_was_acknowledged_after_the_last_backup_is_asked_for(listed, monkeypatch):
    # Earlier stories share the queue, and may have left more jobs than one sweep takes.
    monkeypatch.setattr("flakewarden.bot.queue.stored._SWEPT_AT_ONCE", None)
    issue = listed.issue()
    listed.comment(issue, "/flake help")
    later = datetime.now(UTC) + FINISHED_KEPT + timedelta(minutes=1)
    listed.stage.service.engine.queue.sweep(
        later
    )  # prunes them all, as a restored queue lacks them

    assert repair(listed) == ["issue_comment.created"]
    listed.settle()
    assert len(listed.repo.comments(issue)) == 2


@pytest.mark.parametrize("took_effect", [True, False])
def test_a_dispatch_whose_answer_and_webhook_are_both_lost_runs_once(begin, took_effect):
    story = begin(RUNNER)
    story.flake()
    story.hub.fail(None, method="POST", path="/dispatches$", after=took_effect)
    story.repo.commit("fix", FIX, trailers())
    story.repo.open_pull("fix")
    story.stage.settle(lambda all: [it for it in all if it.event != "workflow_run"], strict=False)
    story.stage.service.engine.sweep(patient=False)
    story.push("main", {"a.md": "Words.\n"})
    assert len(story.repo.dispatched) == took_effect

    story.advance(minutes=6)

    assert len(story.repo.dispatched) == 1


def test_a_failed_job_is_visible_and_waits_longer_each_time(story):
    engine, issue = story.stage.service.engine, story.issue()
    story.hub.fail(502, method="POST", path="/comments$")
    story.repo.comment(issue, "author", "/flake help")
    story.stage.settle(strict=False)
    [job] = engine.queue.failed()
    assert "/comments: 502" in job.error
    assert job.retry_at() - job.failed_at == job.failed_at - job.created_at

    engine.queue.sweep(job.retry_at() - timedelta(seconds=1))
    assert engine.queue.census().failed == 1
    engine.queue.sweep(job.retry_at())
    story.settle()

    assert len(story.repo.comments(issue)) == 2
    assert engine.queue.known([job.key]) == {job.key}  # finished, and not yet pruned


def test_an_outage_does_not_pile_up_the_timers_jobs(story):
    engine, outage = story.stage.service.engine, story.hub.fail(502, times=1000)
    story.stage.clock.now += timedelta(days=1)
    for _ in range(3):
        engine.tick()
        engine.drain()
    assert len(engine.failures()) == 3
    engine.sweep(patient=False)
    engine.drain()
    assert len(engine.failures()) == 1
    outage.times = 0


def test_a_rate_limit_keeps_every_job_away_from_github(begin):
    story, other = begin(), begin()
    story.hub.fail(429, path=story.repo.name, headers={"Retry-After": "3600"})
    story.hub.requests.clear()
    for team in (story, story, other):
        team.repo.commit("main", {"a.py": f"a = {len(team.hub.pending)}\n"})
    story.stage.settle(strict=False)
    story.stage.service.engine.sweep(patient=False)
    story.stage.settle(strict=False)

    assert [it.status for it in story.hub.requests if story.repo.name in it.path] == [429]
    assert other.check()
    failed = story.stage.service.engine.queue.failed()
    for job in failed:
        story.stage.service.engine.queue.drop(job)
    # The limit outlasts this story, so no later one may have to deal with this installation.
    story.stage.service.ledger.set_aside(story.repo.id)
    story.repo.installed = False
    assert ["rate limit holds" in job.error for job in failed] == [True, True]


@pytest.mark.parametrize("heard", [True, False])
def test_a_renamed_repository_keeps_its_suspects(story, heard):
    story.flake()
    story.hub.rename(story.repo, "store")
    if not heard:
        story.hub.pending.clear()
    story.advance(days=1)
    assert story.stage.service.ledger.repository(story.repo.id).name == story.repo.name
    assert story.verdict(story.docs_pr()) == RED


def test_a_repository_that_takes_an_old_name_inherits_nothing(story):
    story.flake()
    old = story.repo.name
    story.hub.rename(story.repo, "store")
    story.hub.pending.clear()
    heir = type(story)(story.stage, old, None)
    heir.ci()
    assert heir.check().conclusion == "success"
    assert story.verdict(story.docs_pr()) == RED
    story.hub.uninstall(heir.repo)


def test_a_transferred_repository_keeps_its_suspects(begin):
    story, buyer = begin(), begin()
    story.flake()
    story.hub.rename(story.repo, "bought")
    story.hub.transfer(story.repo, buyer.repo.owner)
    story.stage.settle(reversed)
    assert story.verdict(story.docs_pr()) == RED


@pytest.mark.parametrize("how", ["suspended", "removed", "transferred"])
@pytest.mark.parametrize("heard", [True, False])
def test_a_repository_that_leaves_is_left_alone_and_caught_up_with_on_return(story, how, heard):
    hub, repo, owner = story.hub, story.repo, story.repo.owner
    story.flake()
    token, run = story.token(), story.start_ci()
    leave, come_back = {
        "suspended": (lambda: hub.suspend(repo), lambda: hub.suspend(repo, False)),
        "removed": (lambda: hub.uninstall(repo), lambda: hub.install(repo)),
        "transferred": (
            lambda: hub.transfer(repo, f"{owner}-buyer"),
            lambda: hub.install(repo),
        ),
    }[how]
    upload = story.packed(run, TEST)
    story.settle()
    leave()
    if not heard:
        hub.pending.clear()
    story.advance(days=1)  # which fails if a job does

    hub.requests.clear()
    story.advance(days=1)
    assert hub.requests == []
    with pytest.raises(AppError, match="403"):
        story.client(token).upload(repo.name, upload)

    repo.commit("meanwhile", {"a.md": "Words.\n"})
    pull = repo.open_pull("meanwhile")
    come_back()
    story.settle()
    story.advance(minutes=3)  # its check waits that long for CI to start
    assert story.verdict(pull) == RED
