"""`screen` as a step of CI, through the action, for a team with no runner."""

import pytest

from flakewarden.checks.repository.workflows import declared_jobs
from tests.machine import ACTION, machine

SCREENS = f"""\
env:
  FLAKEWARDEN_URL: ${{{{ vars.FLAKEWARDEN_URL }}}}
jobs:
  screen:
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
      - name: Screen
        uses: {ACTION}
        with:
          url: ${{{{ vars.FLAKEWARDEN_URL }}}}
          screen: HEAD^
          options: --budget 30
"""
TRIPS = "rows = []\n\n\ndef test_new():\n    rows.append(1)\n    assert rows == [1]\n"


@pytest.mark.parametrize("by", ["author", "stranger"])
def test_a_screening_step_reaches_the_check_and_is_no_test_job(story, tmp_path, by):
    assert [job.sign for job in declared_jobs(lambda _: SCREENS.encode(), "a.yml")] == [""]
    pull = story.open_pr({"tests/test_new.py": TRIPS}, by=by, fork=by == "stranger")
    runner = machine(story.repo, tmp_path, FLAKEWARDEN_URL=story.stage.url)
    runner.environ["FLAKEWARDEN_LOCK"] = str(tmp_path / "door.lock")

    played = runner.play(run := story.start_ci(pull), SCREENS, "screen")
    assert played.failed == ["Screen new tests"], played.log
    run.finish("failure")
    story.ci(pull)

    assert story.verdict(pull) == ("neutral", "1 latent"), played.log
    [note] = story.check(pull).annotations
    assert (note["path"], note["start_line"]) == ("tests/test_new.py", 5)
