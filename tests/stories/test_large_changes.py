"""A pull request too large for GitHub to compare, or for the App to read file by file."""

import threading

from flakewarden.checks.verdict import reviewing
from tests.stories.driver import TEST, Story

PARTS = 60
RETRIED = "tests/part_17/test_it.py"


def parts(version):
    test = "def test_it():\n    assert part({}) == {}\n"
    return {f"tests/part_{n}/test_it.py": test.format(n, version) for n in range(PARTS)}


def spent(hub):
    """The calls that have counted against the limit since this was last asked."""
    count = sum(request.status != 304 for request in hub.requests)
    hub.requests.clear()
    return count


def test_a_large_pull_request_is_reviewed_and_spares_a_neighbour(stage, begin, monkeypatch):
    hub = stage.hub
    monkeypatch.setattr(hub, "diff_limit", PARTS // 2)
    story = begin(parts(1))
    neighbour = Story(stage, f"{story.repo.owner}/stock", None)
    # Enough for all of this story, and not for reading one push by REST.
    monkeypatch.setattr(hub, "rate_limit", spent(hub) + 2 * PARTS)

    files = parts(2)
    files[RETRIED] = f"import pytest\n\n\n@pytest.mark.flaky(reruns=3)\n{files[RETRIED]}"
    pull = story.open_pr(files)
    story.ci(pull)
    check = story.check(pull)
    assert check.conclusion == "failure"
    assert [(note["path"], note["start_line"]) for note in check.annotations] == [(RETRIED, 4)]
    assert spent(hub) < 25

    neighbour.flake()
    assert neighbour.check().conclusion == "failure"
    hub.uninstall(neighbour.repo)
    spent(hub)

    monkeypatch.setattr(hub, "diff_status", 500)  # it was 422
    story.push(pull.branch, parts(3))
    story.ci(pull)
    assert story.check(pull).conclusion == "success"
    story.ci(group := story.enqueue(pull))
    assert story.check(group).conclusion == "success"
    story.repo.land(group)
    story.ci()
    assert story.check().conclusion == "success"
    assert spent(hub) < 50


def test_a_receipt_does_not_wait_for_the_review(story, monkeypatch):
    threads, review = [], reviewing.review

    def noted(*arguments):
        threads.append(threading.current_thread().name)
        return review(*arguments)

    monkeypatch.setattr(reviewing, "review", noted)
    story.repo.commit("topic", {RETRIED: "def test_it():\n    pass\n"})
    story.ci(story.repo.open_pull("topic"), TEST)  # its upload comes before any webhook
    assert {name.partition("_")[0] for name in threads} == {"event"}
