"""GitHub's API lags behind its webhooks: the App reads again, and never goes backwards."""

from datetime import timedelta

import pytest

from flakewarden.bot.ledger import Ledger
from flakewarden.bot.runner.client import encode
from flakewarden.handlers.routing import Router
from flakewarden.handlers.tracking.branches import carry_check
from tests.stories.driver import TEST, lease_file
from tests.stories.runner import FIX, trailers

DOCS = {"a.md": "Words.\n"}


def stored(story):
    return story.stage.service.router.warden(story.stage.service.ledger.repository(story.repo.id))


def waiting(story):
    return [setback.cause for _, setback in story.stage.service.ledger.setbacks.all()]


def held_back(story):
    """Takes the pending webhooks, to be delivered late."""
    late, story.hub.pending[:] = [*story.hub.pending], []
    return late


def test_a_pull_request_is_followed_through_each_change_that_the_api_shows_late(story):
    repo = story.repo
    story.push("release", {"b.md": "Words.\n"})
    story.push("change", DOCS)
    for change, field, expected in [
        (lambda: repo.open_pull("change"), "number", 1),
        (lambda: repo.commit("change", {"a.md": "More.\n"}), "head", None),
        (lambda: repo.retarget(1, "release"), "target", "release"),
        (lambda: repo.edit_pull(1, body="Why."), "body", "Why."),
        (lambda: repo.close_pull(1), "state", "closed"),
        (lambda: repo.reopen_pull(1), "state", "open"),
        (lambda: repo.merge(1), "state", "merged"),
    ]:
        with story.hub.lagging(repo):
            made = change()
            story.settle()
            assert waiting(story)
        story.advance(seconds=5)
        assert getattr(stored(story).pulls.get(1).pull, field) == (expected or made)
        assert repo.check(repo.pull(1))
        assert not waiting(story)


def test_a_lag_within_one_second_is_told_by_the_content(story):
    story.repo.commit("change", DOCS)
    pull = story.repo.open_pull("change")
    with story.hub.lagging(story.repo):
        story.repo.commit("change", {"a.md": "More.\n"})
        story.settle()
    story.advance(seconds=5)
    assert story.repo.check(pull)


def test_the_content_counts_for_more_than_githubs_time_of_the_last_change(story):
    pull, second = story.open_pr(DOCS), timedelta(seconds=1)
    story.repo.commit(pull.branch, {"a.md": "More.\n"})
    story.repo.updated[pull.number] -= second
    story.settle()
    assert story.repo.check(pull)

    with story.hub.lagging(story.repo):
        story.repo.commit(pull.branch, {"a.md": "Still more.\n"})
        for state in (story.repo, story.repo.replica[1]):
            state.updated[pull.number] = story.stage.clock.now + second
        story.settle()
    story.advance(seconds=5)
    assert story.repo.check(pull)


def test_the_reads_grow_apart_end_after_an_hour_and_hold_up_nothing(story):
    story.push("change", DOCS)
    service, reads = story.stage.service, []
    with story.hub.lagging(story.repo, "/pulls/1$"):
        story.repo.open_pull("change")
        story.settle()
        assert story.repo.check(story.push("main", {"b.md": "Words.\n"}))
        began = story.stage.clock.now
        ledger = Ledger(service.settings.store_url("ledger"))  # as a restart would find it
        restarted = Router(service.router.github, ledger, story.stage.clock)
        story.hub.requests.clear()
        for seconds in range(0, 3 * 3600, 5):
            story.stage.clock.now = began + timedelta(seconds=seconds)
            for event in restarted.put_off():
                reads.append(seconds)
                list(restarted.handle(event))
        ledger.close()
    assert reads == [5, 25, 85, 265, 805, 2425, 7285]
    assert [it.status for it in story.hub.requests if it.path.endswith("/pulls/1")] == [404] * 7
    assert not waiting(story)


def test_events_that_are_merely_old_are_not_read_again(story):
    pull, late = story.open_pr(DOCS), []
    for number in range(3):
        story.repo.commit(pull.branch, {"a.md": f"Take {number}.\n"})
        story.repo.commit("main", {"b.md": f"Take {number}.\n"})
        late += held_back(story)
        story.settle()
    story.repo.dequeue(story.repo.enqueue(pull))
    # One at a time, since the queue keeps no order among those of one millisecond.
    for delivery in reversed([*late, *held_back(story)]):
        story.hub.pending.append(delivery)
        story.settle()
    assert not waiting(story)
    assert stored(story).pulls.get(pull.number).pull.head == pull.head
    assert not stored(story).groups.all()


def test_a_stale_answer_moves_nothing_backwards_but_a_force_push_does(story):
    pull, first = story.open_pr(DOCS), story.repo.tips["main"]
    earlier = story.repo.copy()
    story.push(pull.branch, {"a.md": "More.\n"})
    for number in range(2):
        tip = story.push("main", {"b.md": f"Take {number}.\n"})
    with story.hub.lagging(story.repo, "/pulls/|/git/ref/", at=earlier):
        story.repo.rerequest(pull)
        story.settle()
        assert stored(story).pulls.get(pull.number).pull.head == pull.head
        assert stored(story).tip() == tip
    story.repo.force_push("main", first)
    story.settle()
    assert stored(story).tip() == first


def test_a_review_that_is_listed_late_counts_and_so_does_its_dismissal(story):
    story.flake()
    story.ci(pull := story.open_pr(lease_file()))
    with story.hub.lagging(story.repo):
        review = story.repo.review(pull, "maintainer")
        story.settle()
        assert story.check(pull).conclusion == "failure"
    story.advance(seconds=5)
    assert story.check(pull).conclusion != "failure"
    with story.hub.lagging(story.repo):
        story.repo.dismiss(pull, review)
        story.settle()
    story.advance(seconds=5)
    assert story.check(pull).conclusion == "failure"


def test_a_merge_queues_entry_gets_its_check(story):
    pull = story.open_pr(DOCS)
    with story.hub.lagging(story.repo):
        group = story.enqueue(pull)
        assert not story.repo.check(group)
    story.advance(seconds=5)
    assert story.repo.check(group)


@pytest.mark.parametrize("path", ["", "/commits/|/compare/"], ids=["tip", "commit"])
def test_a_push_gets_its_check(story, path):
    with story.hub.lagging(story.repo, path):
        tip = story.push("main", DOCS)
        story.advance(seconds=5)
    story.advance(seconds=30)
    assert story.repo.check(tip)
    assert stored(story).tip() == tip
    assert not waiting(story)


def test_a_due_check_waits_for_its_commit_but_not_for_ever(story):
    warden, gone = stored(story), "f" * 40
    carry_check(warden, gone, "main")
    story.advance(seconds=1)
    assert waiting(story) == [f"GitHub has no commit {gone}"]
    story.advance(hours=2)
    assert not waiting(story)
    assert not warden.ledger.due_checks.next(warden.now + timedelta(days=9))


def test_a_claim_reaches_the_branch_though_its_push_named_no_pull_request(story):
    story.flake()
    pull = story.open_pr(FIX, body=trailers())
    story.hub.fail(404, path=f"/pulls/{pull.number}$")
    story.repo.merge(pull, "squash", squash_message="BLANK")
    landed, pull.landed = pull.landed, []  # GitHub has yet to tie the commit to it
    story.settle()
    pull.landed = landed
    assert stored(story).tips.get("main").merged == ()
    story.advance(seconds=5)
    assert stored(story).tips.get("main").merged == (pull.number,)


@pytest.mark.parametrize("path", ["/actions/", "/artifacts$"], ids=["run", "artifacts"])
def test_a_forks_results_are_taken_once_the_api_has_them(story, tmp_path, path):
    story.ci()
    run = story.start_ci(pull := story.open_pr({"cart.py": "x = 1\n"}, by="stranger", fork=True))
    with story.hub.lagging(story.repo, path):
        (tmp_path / "upload.json.gz").write_bytes(encode(story.packed(run, TEST)))
        run.upload_artifact("flakewarden-test", tmp_path)
        run.finish("failure")
        story.settle()
        assert not stored(story).ledger.runs.on(pull.head)
    story.advance(seconds=5)
    assert len(stored(story).ledger.runs.on(pull.head)) == 1
    assert not waiting(story)


def test_a_command_waits_for_its_pull_request_and_for_its_head(story):
    story.push("change", DOCS)
    with story.hub.lagging(story.repo):
        pull = story.repo.open_pull("change")
        assert story.comment(pull, "/flake status") is None
    story.advance(seconds=5)
    assert len(story.repo.comments(pull)) == 2
    with story.hub.lagging(story.repo):
        head = story.push("change", {"a.md": "More.\n"})
        assert story.comment(pull, f"/flake reproduce commit={head}") is None
    story.advance(seconds=5)
    assert "the head is" not in story.repo.comments(pull)[3].body


def test_a_new_installation_and_what_is_said_in_it_are_not_lost(begin):
    story = begin(install=False)
    with story.hub.lagging(story.repo):
        story.hub.install(story.repo)
        issue = story.issue()
        assert story.comment(issue, "/flake help") is None
    story.advance(seconds=5)
    assert story.repo.check("main")
    assert len(story.repo.comments(issue)) == 2
    assert not waiting(story)


def test_a_list_from_before_a_repository_was_added_does_not_remove_it(story):
    other = story.hub.create_repository(f"{story.repo.owner}/other", install=False)
    earlier = other.copy()
    story.hub.install(other)
    story.settle()
    with story.hub.lagging(other, at=earlier):
        story.hub.suspend(story.repo, False)
        story.settle()
        assert story.stage.service.ledger.repository(other.id)
    story.hub.uninstall(other)
