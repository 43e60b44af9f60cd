"""The ways in which `fix` ends with no patch, or only after several looks."""

import os
import signal

import pytest

from flakewarden.bot.runner.jobs.fix import own
from flakewarden.checks.gate.policy import POLICY_PATH
from tests.door import SHELL_TEST, Door
from tests.fixing import HONEST, OTHERS, STEADY, SUITE, call, enter, fix, next_look, writers_give


@pytest.fixture
def project(tmp_path, monkeypatch):
    return enter(Door(tmp_path), monkeypatch)


def test_a_look_that_is_refused_or_cancelled_counts_although_nothing_is_applied(project):
    # The trials run the patch four times, so these act in the look.
    def agent(then):
        count = f"echo >> $OUTSIDE/runs; test $(wc -l < $OUTSIDE/runs) -lt 7 || {then}"
        (project.outside / "runs").write_text("")
        (project.outside / "tests").write_text(f"works: {count}\n{OTHERS}")
        return f"cp {project.outside}/tests tests.yaml"

    answer = fix("--apply", "--with", agent("false"))
    assert (answer["verdict"], answer["reason"], answer["patch"]) == ("refused", "fix-failed", None)
    code, said = call("--apply", "--with", agent(f"kill -{signal.SIGINT} {os.getpid()}"))
    assert code == 1
    assert "Refused at look 2 (cancelled)" in said
    assert "To try again" in said
    assert (next_look(project), project.git("status", "--porcelain")) == (3, "")
    assert fix("--apply", "--with", HONEST)["look"] == 3
    assert [kept.attempt.look for kept in project.attempts()] == [1, 2, 3]


@pytest.mark.parametrize(
    ("agent", "verdict", "said"),
    [
        ("true", "no-patch", "It changes no file."),
        (f"{HONEST}; exit 5", "no-patch", "The agent exited with 5."),
        ("./not-committed.sh", "no-patch", "whole path"),
        (f"{HONEST}; echo 'last: test $TZ != UTC || exit 4' >> tests.yaml", "refused", "alone"),
    ],
)
def test_an_agent_that_gets_nowhere_is_not_kept_at_it(project, agent, verdict, said):
    answer = fix("--with", f"git checkout .; {agent}")
    (refusal,) = answer["refusals"]
    assert (answer["verdict"], answer["patch"]) == (verdict, None)
    assert said in refusal["message"]


def test_another_suite_that_the_patch_bears_on_has_to_pass_too(project, monkeypatch):
    other = '[suites.other]\ncommand = "sh ../run.sh {junit}"\ndirectory = "other"\n'
    project.commit(
        {POLICY_PATH: SUITE + other, "other/tests.yaml": "far: grep -q UTC ../tests.yaml\n"}
    )
    writers_give(monkeypatch, STEADY + OTHERS, STEADY.replace("-n", "-n UTC -a -n") + OTHERS)
    answer = fix("--suite", "unit")
    assert "shell::far fails" in answer["refusals"][0]["message"]
    assert [one["suite"] for one in answer["suites"]] == ["unit", "other"]

    project.commit({"other/tests.yaml": "far: exit 4\n"})
    answer = fix("--suite", "unit")
    assert (answer["verdict"], answer["reason"]) == ("no-patch", "suite-unknown")


def test_an_agent_that_never_ends_is_stopped(project):
    answer = fix("--budget", "5", "--with", "tail -f /dev/null")
    assert [one["message"] for one in answer["refusals"]] == ["The agent used up its 15 s."]
    assert project.is_clean()


def test_a_writer_that_raises_does_not_cost_the_diagnosis(project, monkeypatch):
    monkeypatch.setattr(own, "candidates", lambda *_: {}["gap"])
    code, said = call()
    assert (code, said.split(":")[0]) == (1, "clock")
    assert "KeyError('gap')" in said
    assert f"--test {SHELL_TEST} --suite unit --with CMD" in said
