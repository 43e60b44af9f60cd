"""The rarer ways in which `/flake fix` goes. tests/stories/test_repairs.py has the usual ones."""

from contextlib import suppress

import pytest

from flakewarden.bot.demo.stage import EventsFailed
from flakewarden.handlers.jobs import repairing
from tests.stories.driver import FILE, FILES, OTHER, RUNNER, TEST, lease_file
from tests.stories.repairing import ask, branches, ended, proven, replies
from tests.stories.runner import Runner
from tests.stories.telling import telling


@pytest.fixture
def begin(stage):
    with telling(stage) as begin:
        yield begin


@pytest.fixture
def red(begin):
    story = begin(RUNNER)
    story.flake()
    return story


@pytest.mark.parametrize("method", ["merge", "rebase"])
def test_the_suspect_is_green_however_the_repair_merges(red, method):
    asker = red.docs_pr()
    pull = proven(red, asker)
    red.push("main", {"news.md": "The base moves.\n"})
    red.merge(pull, method)
    red.ci()
    assert (red.check().conclusion, red.check(asker).conclusion) == ("success", "success")
    assert (len(red.repo.dispatched), branches(red)) == (2, [])


@pytest.mark.parametrize(
    ("end", "words"),
    [
        (lambda red: Runner(red).claim().run.finish("failure"), "ended without a result"),
        (lambda red: red.advance(hours=7), "no runner claimed"),
    ],
    ids=["lost", "unclaimed"],
)
def test_a_patch_whose_look_has_no_answer_is_not_proposed(red, end, words):
    issue, runner = ask(red)
    runner.repaired()
    assert len(branches(red)) == 1
    end(red)
    red.settle()
    assert words in ended(red, issue)
    ask(red, issue)


SLEEPS = FILES[FILE].replace("pass", "import time; time.sleep(1)", 1)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"cart.py": "# Fixed.\n" + FILES["cart.py"]}, "no change of code"),
        ({FILE: SLEEPS}, "The review blocks it"),
    ],
)
def test_no_look_is_spent_on_a_patch_that_the_rules_refuse(red, files, words):
    red.approve(asker := red.docs_pr())
    ask(red, asker)[1].repaired(files)
    assert words in ended(red, asker)
    assert len(red.repo.dispatched) == 1


def test_a_lost_job_says_so(red):
    issue, runner = ask(red)
    runner.run.finish("failure")
    red.settle()
    assert "ended without a result" in ended(red, issue)


def test_a_force_push_ends_it_and_an_edit_is_mentioned(red):
    before = red.repo.tips["main"]
    red.push("main", {"a.md": "To be dropped.\n"})
    issue, runner = ask(red)
    runner.repaired()
    red.repo.force_push("main", before)
    Runner(red).claim().finish()
    assert "a force push has replaced" in ended(red, issue)

    issue, runner = ask(red)
    red.push("main", {"cart.py": FILES["cart.py"] + "\n\nLIMIT = 1\n"})
    runner.repaired()
    assert "`cart.py` has changed since" in replies(red, issue)[0]


def test_a_suspect_that_is_explained_meanwhile_gets_no_repair(red):
    issue, runner = ask(red)
    red.land(red.ask(red.issue(), "/flake close total the machine was ill"))
    runner.repaired()
    assert "explained in the meantime" in replies(red, issue)[0]
    assert (len(red.repo.dispatched), branches(red)) == (1, [])


@pytest.mark.parametrize("path", ["/git/refs$", "/dispatches$", "/pulls$", "/comments$"])
def test_a_write_whose_answer_is_lost_is_not_done_twice(red, path):
    issue, runner = ask(red)
    fault = red.hub.fail(None, method="POST", path=path, after=True)
    for step in (runner.repaired, lambda: Runner(red).claim().finish()):
        with suppress(EventsFailed):
            step()
        red.stage.service.engine.sweep(patient=False)
        red.advance(minutes=6)
    assert fault.times == 0
    counts = red.repo.pulls, replies(red, issue), branches(red), red.repo.dispatched
    assert [*map(len, counts)] == [1, 1, 1, 2]


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("step", ["commit", "look", "pull"])
def test_a_crash_between_two_steps_repeats_neither(red, monkeypatch, step, is_stored):
    note, crashes = repairing._Steps._note, [RuntimeError("crash")]

    def crashing(steps, **done):
        if is_stored or not (crashes and step in done):
            note(steps, **done)
        if crashes and step in done:
            raise crashes.pop()

    monkeypatch.setattr(repairing._Steps, "_note", crashing)
    issue, runner = ask(red)
    for act in (runner.repaired, lambda: Runner(red).claim().finish()):
        with suppress(EventsFailed):
            act()
        red.stage.service.engine.sweep(patient=False)
        red.advance(minutes=6)
    assert not crashes
    counts = red.repo.pulls, replies(red, issue), branches(red), red.repo.dispatched
    assert [*map(len, counts)] == [1, 1, 1, 2]
    red.ci(pull := red.repo.pulls[0])
    assert replies(red, issue)[0].startswith(f"#{pull.number} repairs")
    assert red.verdict(pull) == ("success", "1 explained")


def test_it_waits_for_a_github_that_lacks_its_commit(red):
    issue, runner = ask(red)
    with red.hub.lagging(red.repo, "/commits/"):
        runner.repaired()
        assert len(red.repo.dispatched) == 1
    red.advance(minutes=1)
    Runner(red).claim().finish()
    assert "repairs" in replies(red, issue)[0]


@pytest.mark.parametrize("path", ["/git/blobs$", "/pulls$"])
def test_where_the_app_may_not_write_the_reply_has_the_patch(red, path):
    issue, runner = ask(red)
    red.hub.fail(403, method="POST", path=path, message="Resource not accessible by integration")
    runner.repaired()
    if branches(red):
        Runner(red).claim().finish()
    reply = ended(red, issue)
    assert "not accessible" in reply
    assert "+sum(prices)" in reply


def test_it_re_records_older_failures_and_spends_a_lease(begin):
    story = begin(RUNNER | lease_file())
    story.flake()
    failed_on = story.repo.tips["main"]
    story.push("main", {FILE: FILES[FILE] + "\n\nLIMIT = 1\n"})
    [issue] = story.expiry_issues
    assert f"/flake fix {TEST}" in issue.body
    pull = proven(story, issue)
    assert f"Re-recorded on {failed_on[:7]}" in pull.body
    story.land(pull)
    assert story.check().conclusion == "success"
    assert story.repo.pulls[-1].title.startswith("Remove the spent lease")
    assert len(story.repo.dispatched) == 2


def test_a_patch_for_a_pull_request_that_has_closed_is_dropped(begin):
    story = begin(RUNNER)
    story.flake(own := story.open_pr({"a.py": "a = 1\n"}))
    _, runner = ask(story, own)
    runner.repaired()
    story.repo.close_pull(own)
    Runner(story).claim().finish()
    assert "no longer open" in ended(story, own)


def test_a_pull_request_that_renames_the_test_has_it_repaired_on_the_base(red):
    new = f"{FILE}::test_sum"
    renamed = {FILE: FILES[FILE].replace("test_total", "test_sum")}
    red.ci(
        pull := red.open_pr(renamed, f"Rename\n\nFlake-move: {TEST} => {new}"), tests=[new, OTHER]
    )
    assert red.comment(pull, "/flake fix test_sum") is None
    task = Runner(red).claim().order.task
    assert (task.commit, task.name) == (red.repo.tips["main"], TEST)
