"""What `fix` prints while it works, and when it has no patch."""

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli import fixing
from flakewarden.bot.cli.commands.fix import fix
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.run_dirs import WAITING
from flakewarden.bot.runner.jobs.fix.proposal import diff_of
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs.repair import Repair
from tests.project import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    project.commit({"test_a.py": ""})
    monkeypatch.chdir(project.root)
    return project


@pytest.fixture
def out_of_time(project, monkeypatch):
    def choose(request, _, progress, **__):
        for line in (WAITING, "A note.") * 2:
            progress.say(line)
        found = Diagnosis(test=request.test, commit=request.commit, ended="out-of-time")
        return Repair(diagnosis=found, outcome="no-mechanism")

    monkeypatch.setattr(fixing, "choose", choose)
    typed = ["--test", "test_a.py::test_a", "--budget", "20"]
    return CliRunner().invoke(fix, typed, catch_exceptions=False)


def test_a_search_that_ran_out_of_time_is_to_be_given_more_as_a_fix(out_of_time):
    assert out_of_time.stdout.endswith(": flakewarden fix --test test_a.py::test_a --budget 60\n")


def test_each_wait_for_the_host_is_told_and_each_note_once(out_of_time):
    assert out_of_time.stderr.splitlines() == [WAITING, "A note.", WAITING]


def test_a_diff_spells_a_files_name_as_it_is(project):
    commit = project.commit({"café.py": "a = 1\n"})
    assert "+++ b/café.py\n" in diff_of(Checkout(project.root), f"{commit}~", commit).decode()
