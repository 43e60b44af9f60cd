"""What the App does on the day that it takes over from a release that stored format 1."""

from contextlib import contextmanager
from dataclasses import replace

from flakewarden.handlers import digests
from flakewarden.handlers.ports.records import Head, Tip
from tests.stories.driver import OTHER, RUNNER, TEST, lease_file, lease_row
from tests.stories.runner import accepted_fix


@contextmanager
def before_the_upgrade(story, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(digests, "_canonical", digests._as_format_1)
        yield
    tips = story.stage.service.ledger.of(story.repo.id).records(Tip)
    tips.change("main", lambda tip: replace(tip, standing="of format 1"))
    story.hub.requests.clear()


def writes(story):
    return [
        f"{one.method} {one.path}"
        for one in story.hub.requests
        if one.method != "GET" and story.repo.name in one.path
    ]


def test_no_check_is_written_again(begin, monkeypatch):
    story = begin(lease_file(lease_row(OTHER)))
    with before_the_upgrade(story, monkeypatch):
        story.flake("main", TEST, OTHER)
        pull = story.open_pr({"cart.py": "x = 1\n"})
        run = story.ci(pull, TEST)
        story.ci()  # the counts in the pull request's check are out of date now
        story.advance(days=1)
    assert story.check(pull).annotations
    story.advance(days=1)
    assert writes(story) == []
    checks = len(story.repo.checks)
    story.ci(run, TEST)
    assert (len(story.repo.checks), len(story.check(pull).annotations)) == (checks, 1)


def test_a_run_that_was_judged_without_its_jobs_keeps_its_verdict(begin):
    job = "{steps: [{run: flakewarden run -- pytest}]}"
    story = begin({".github/workflows/ci.yml": f"jobs: {{test: {job}, silent: {job}}}"})
    run = story.start_ci(pull := story.open_pr({"a.py": "a = 1\n"}))
    story.upload(run, ci=replace(story.packed(run).ci, job="test"))
    run.finish()
    story.settle()
    assert story.check(pull).conclusion == "failure"
    heads = story.stage.service.ledger.of(story.repo.id).records(Head)
    heads.change(pull.head, lambda head: replace(head, attendance=(), collected=()))
    story.hub.requests.clear()
    story.repo.rerequest(pull)
    story.settle()
    assert story.check(pull).conclusion == "success"
    assert not [one for one in story.hub.requests if one.path.endswith(("/artifacts", "/logs"))]


def test_a_refused_pull_request_is_not_proposed_again(begin, monkeypatch):
    story = begin(RUNNER | lease_file())
    with before_the_upgrade(story, monkeypatch):
        story.flake()
        story.merge(accepted_fix(story))
        story.ci()
        [removal] = [pull for pull in story.repo.pulls if pull.open]
        story.repo.close_issue(removal)
        story.advance(hours=1)
    story.advance(days=1)
    assert [pull for pull in story.repo.pulls if pull.open] == []
    assert writes(story) == []
