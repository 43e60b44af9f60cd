"""The steps that `init` prints, run as Actions runs them."""

import re

from click.testing import CliRunner

from flakewarden.bot.cli.main import cli
from tests import own_steps
from tests.machine import ACTION, machine
from tests.stories.driver import FILE, TEST

CHECKOUT = "jobs:\n  test:\n    steps:\n      - uses: actions/checkout@v7\n"
FLAKY = "import os\n\n\ndef test_total():\n    assert os.environ['GITHUB_RUN_ATTEMPT'] != '1'\n"


def test_a_forks_flake_reaches_the_check_with_no_variables(begin, project, tmp_path, monkeypatch):
    monkeypatch.chdir(project.root)
    printed = CliRunner().invoke(cli, ["init", "--action", ACTION]).stdout
    workflow = CHECKOUT + re.search(r"^ +- name: Test\n(?: .*\n)+", printed, re.MULTILINE)[0]
    story = begin({FILE: FLAKY})
    pull = story.open_pr({"cart.py": "TAX = 1\n"}, by="stranger", fork=True)
    runner = machine(story.repo, tmp_path, FLAKEWARDEN_URL=story.stage.url)

    run = story.start_ci(pull)
    for failed in (["Test"], []):
        played = runner.play(run if failed else run.rerun(), workflow, "test")
        assert played.failed == failed, played.log
        assert "FLAKEWARDEN_URL is not set (for a fork it never is" in played.log
        run.finish()
        story.settle()

    assert story.verdict(pull) == ("failure", "1 red")
    assert TEST in story.summary(pull)


def test_steps_that_install_from_a_variable_work_but_not_for_a_fork(story, tmp_path):
    runner = machine(
        story.repo, tmp_path, FLAKEWARDEN_URL=story.stage.url, FLAKEWARDEN_SOURCE="a.whl"
    )
    pull = story.open_pr({"cart.py": "TAX = 1\n"}, by="stranger", fork=True)

    pushed = runner.play(story.start_ci(), own_steps.TESTS, "test")
    forked = runner.play(story.start_ci(pull), own_steps.TESTS, "test")

    assert (pushed.failed, "uploaded as run" in pushed.log) == ([], True)
    assert (forked.failed, forked.log) == (["Install Flakewarden"], "nothing to install\n")
