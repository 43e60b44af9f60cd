"""Re-recording from end to end, with real pytest in CI and on the runner."""

from tests.stories.driver import FILE, POLICY, RUNNER, TEST
from tests.stories.real import Real
from tests.stories.runner import trailers

TESTS = """\
import os

from cart import total


def test_total():
    rate = int(os.environ["RATE"])
    assert total([21, 21]) * rate == 42
"""
CART = {"cart.py": "def total(prices):\n    return sum(prices)\n"}
EDITS = (
    lambda text: f'"""The cart."""\n\n{text}',
    lambda text: f"{text}\n\ndef test_empty():\n    assert total([]) == 0\n",
    lambda text: text.replace("[21, 21]", "[20, 22]"),
)


def test_a_fix_after_three_edits_of_the_tests_file_needs_no_maintainer(begin, tmp_path):
    story = begin(RUNNER | CART | {FILE: TESTS, POLICY: "[reproduce]\nmin_runs = 9\n"})
    real, text = Real(story, tmp_path, ("python", "-m", "pytest", "-q")), TESTS
    assert real.ci(RATE="2").returncode == 1
    assert real.ci(real.run, RATE="1").returncode == 0
    flaked_on = real.run.trigger.sha
    for edit in EDITS:
        story.push("main", {FILE: (text := edit(text))})

    fixed = text.replace("import os\n\n", "").replace('int(os.environ["RATE"])', "1")
    pull = story.open_pr({FILE: fixed}, trailers(TEST, FILE))
    real.ci(pull, RATE="2")
    assert story.verdict(pull) == ("failure", "1 red")
    assert real.work(RATE="2").returncode == 0

    assert story.verdict(pull) == ("success", "1 explained")
    assert f"Re-recorded on `{flaked_on[:7]}`" in story.summary(pull)
    story.merge(pull)
    story.advance(minutes=3)
    assert story.verdict() == ("neutral", "No test results for this commit, 1 explained")
    assert (len(story.repo.pulls), pull.reviews, story.repo.comments(pull)) == (1, [], [])
