"""An upload costs one judgement, unless it is news to a branch or the facts change meanwhile."""

import pytest

from flakewarden.handlers.facts import judging
from flakewarden.handlers.on import upload
from tests.stories.driver import OTHER, TEST


@pytest.fixture
def weighed(monkeypatch):
    """The pull request of each subject that is weighed, or None for a branch."""
    pulls, weigh = [], judging.weigh
    monkeypatch.setattr(judging, "weigh", lambda f: pulls.append(f.subject.pull) or weigh(f))
    return pulls


async def nothing(*_):
    pass


def uploading(story, weighed, run, *failing):
    story.settle()
    weighed.clear()
    receipt = story.upload(run, *failing)
    story.settle()
    return receipt


def test_a_failure_in_a_pull_request_is_weighed_once_and_a_flake_for_its_base_too(story, weighed):
    story.flake()
    story.land(story.ask(story.issue(), "/flake lease test_total timing"))
    pull = story.open_pr({"docs/a.md": "Words.\n"})
    run = story.start_ci(pull)
    assert uploading(story, weighed, run, TEST).owned
    assert weighed == [pull.number]
    pull = story.open_pr({"docs/b.md": "Words.\n"})
    uploading(story, weighed, run := story.start_ci(pull), OTHER)
    assert weighed == [pull.number]

    run.finish("failure")
    uploading(story, weighed, story.start_ci(run))
    assert weighed[:2] == [pull.number, None]


def test_what_happens_between_the_receipt_and_the_check_is_in_the_check(
    story, weighed, monkeypatch
):
    story.ci()
    run, receipt = story.start_ci(pull := story.open_pr({"docs/a.md": "Words.\n"})), upload.receipt

    def then_a_pass(warden, stored):
        answer = receipt(warden, stored)
        with monkeypatch.context() as patch:  # so that only the failure's event is handled
            patch.setattr(type(story.stage.service), "enqueue", nothing)
            story.client(story.token()).upload(story.repo.name, story.packed(run))
        return answer

    monkeypatch.setattr(upload, "receipt", then_a_pass)
    uploading(story, weighed, run, TEST)
    assert weighed[:2] == [pull.number] * 2
    assert "1 red" in story.verdict(pull)[1]
