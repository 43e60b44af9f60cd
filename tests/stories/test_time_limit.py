"""A runner's job that GitHub cancels at its time limit."""

from datetime import timedelta

import pytest
import yaml

from flakewarden.bot.shipped import shipped
from flakewarden.checks.jobs.dispatch import FINISH_WITHIN
from tests.stories.driver import RUNNER, TEST
from tests.stories.runner import Runner, propose_fix

MINUTES = yaml.safe_load(shipped("flakewarden.yml"))["jobs"]["work"]["timeout-minutes"]
MEND = f"`timeout-minutes: {MINUTES}`"


@pytest.fixture
def red(begin):
    story = begin(RUNNER)
    story.flake()
    return story


def test_the_app_waits_as_long_as_the_workflow_allows():
    assert timedelta(minutes=MINUTES) == FINISH_WITHIN


def test_however_a_look_is_cut_short_the_check_names_the_limit(red):
    pull = propose_fix(red)

    def told():
        said = red.summary(pull)
        assert f"/flake reproduce {TEST}" in said
        red.comment(pull, "/flake reproduce")
        return MEND in said

    Runner(red).claim().finish(
        failed=0, fix=None, ended="cancelled"
    )  # it had ten seconds to say so
    assert told()
    for conclusion, expected in [("cancelled", True), ("failure", False)]:
        Runner(red).claim().run.finish(conclusion)
        red.settle()
        assert told() == expected
    Runner(red).claim()
    red.advance(minutes=MINUTES + 5)
    assert told()


def test_so_does_the_reply_to_a_command(red):
    issue = red.issue()
    red.comment(issue, "/flake measure total")
    Runner(red).claim().run.finish("cancelled")
    red.settle()
    assert MEND in red.repo.comments(issue)[-1].body
