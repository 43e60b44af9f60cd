"""Jobs in a `container:`, whose user does not own the checkout."""

import os
import sys

import pytest

from flakewarden.bot.demo.standin import jobs
from tests.stories.driver import RUNNER
from tests.stories.real import Real

IS_ROOT = os.getuid() == 0
RUNNERS_USER = 1001
TEST = "tests/test_zone.py::test_zone"
FLAKY = """\
import os

def test_zone():
    assert os.environ.get("TZ", "UTC") == "UTC"
"""
GIT_IS_AS_IT_WAS = """\
import subprocess

def test_git():
    assert b"safe.directory" in subprocess.run(["git", "status"], capture_output=True).stderr
"""
FILES = {
    "tests/test_zone.py": FLAKY,
    "tests/test_git.py": GIT_IS_AS_IT_WAS,
}


@pytest.fixture
def in_a_container(monkeypatch):
    """The runner's user owns the workspace. Only root can give it away, so others use a switch."""
    check_out = jobs.check_out

    def as_the_runner(repo, trigger, workspace):
        check_out(repo, trigger, workspace)
        for path in (workspace, *workspace.rglob("*")) if IS_ROOT else ():
            os.lchown(path, RUNNERS_USER, RUNNERS_USER)

    monkeypatch.setattr(jobs, "check_out", as_the_runner)
    return {} if IS_ROOT else {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}


def test_a_flake_in_a_container_reaches_the_check(begin, tmp_path, in_a_container):
    story = begin(RUNNER | FILES)
    real = Real(story, tmp_path, [sys.executable, "-m", "pytest"])
    real.env |= in_a_container
    assert real.ci(TZ="Asia/Tokyo").returncode == 1
    assert real.ci(real.run, TZ="UTC").returncode == 0
    assert story.verdict() == ("failure", "1 red")
    assert TEST in story.summary()

    if IS_ROOT:  # the switch would disown the worktrees that the runner makes, too
        story.comment(issue := story.issue(), "/flake measure test_zone runs=1")
        done = real.work()
        assert "the App has the findings" in done.stderr
        assert "0 of 1" in story.repo.comments(issue)[-1].body
