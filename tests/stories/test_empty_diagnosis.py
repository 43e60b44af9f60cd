"""A diagnosis finds no mechanism."""

from flakewarden.checks.diagnosis import Diagnosis
from tests.stories.driver import RUNNER
from tests.stories.runner import Runner


def test_a_decision_is_offered_only_where_a_failure_stands(begin):
    story = begin(RUNNER)
    story.flake()
    issue = story.issue()

    def reply(test):
        story.comment(issue, f"/flake diagnose {test}")
        runner = Runner(story).claim()
        runner.answer(diagnosis=Diagnosis(commit=runner.order.task.commit))
        return issue.comments[-1].body

    assert "/flake close" in reply("test_total")
    assert "/flake close" not in reply("test_empty")
