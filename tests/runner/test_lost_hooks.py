"""A step that replaces the variable which carries our hook is noticed."""

import os
import subprocess
import sys

import pytest

from flakewarden.bot.runner.ci.execution import execute
from flakewarden.bot.runner.ci.lost_hooks import Steps
from flakewarden.bot.runner.frameworks.commands import framework_running_as
from flakewarden.bot.runner.frameworks.recording import Recording
from flakewarden.bot.runner.report_files import ReportFiles
from tests.jobs import FEW_PLUGINS

# It stands for a framework by its name, and runs until it has been looked at.
WAITS = "print(flush=True); input()"


@pytest.mark.parametrize(
    ("program", "settings", "lost"),
    [
        ("pytest", "PYTHONPATH=src", {"pytest": "PYTHONPATH"}),
        ("pytest", 'PYTHONPATH="src:$PYTHONPATH"', {}),
        ("pytest", "NODE_OPTIONS=", {}),
        ("pytest", "PYTHONPATH=src FLAKEWARDEN_RECORDS=", {}),  # as a test starts it
        ("jest", "NODE_OPTIONS=--experimental-vm-modules", {"jest": "NODE_OPTIONS"}),
        ("jest", 'NODE_OPTIONS="$NODE_OPTIONS --no-warnings"', {}),
        ("playwright", "NODE_OPTIONS=", {}),  # its reporter has a variable of its own
    ],
)
def test_a_process_is_looked_at_again_once_its_shell_has_become_it(
    tmp_path, program, settings, lost
):
    (tmp_path / program).write_text(WAITS)
    (folder := tmp_path / "flakewarden-records").mkdir()
    script = f'echo; read _; {settings} exec "$0" -S {program}'
    command = ["sh", "-c", 'sh -c "$0" "$1"; true', script, sys.executable]
    env, steps = Recording(folder).environment(os.environ), Steps(folder)
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, env=env, bufsize=0, **pipes) as step:
        for _ in ("the shell", "the framework"):
            step.stdout.readline()
            steps.look()
            step.stdin.write(b"\n")
    assert steps.lost == lost


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("/v/bin/python3.12 /v/bin/pytest -q", "pytest"),
        ("python -X dev -m coverage run -m pytest", "pytest"),
        (r"C:\v\Scripts\pytest.exe", "pytest"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest"),
        ("node (vitest)", "vitest"),
        ("node node_modules/.bin/playwright install", None),
        ("python -m pip install pytest", None),
        ("python -m pytest --collect-only", None),
        ("uv run pytest", None),
        ("python -m", None),
        ("", None),
    ],
)
def test_which_process_is_a_framework(line, name):
    assert getattr(framework_running_as(line.split()), "name", None) == name


@pytest.mark.parametrize(("patterns", "tests"), [([], "a"), (["b.xml"], "ab")])
def test_another_steps_record_does_not_make_the_run_whole(project, monkeypatch, patterns, tests):
    os.mkfifo(pipe := project.root.parent / "seen")
    waits = f"def test_b(): open({str(pipe)!r}).close()"
    project.commit({"test_a.py": "def test_a(): pass", "test_b.py": waits})
    look, released = Steps.look, []

    def look_and_release(steps):
        look(steps)
        if steps.lost and not released:
            released.append(os.open(pipe, os.O_RDWR))

    monkeypatch.setattr(Steps, "look", look_and_release)
    monkeypatch.setattr(os, "environ", project.environment(FEW_PLUGINS))
    monkeypatch.chdir(project.root)
    second = "PYTHONPATH=. PYTEST_PLUGINS= timeout 300 pytest test_b.py --junitxml=b.xml"
    done = execute(
        ["sh", "-c", f"pytest test_a.py && {second}"], patterns, ReportFiles(None), lambda: None
    )
    os.close(*released)
    named = [case.id for report in done.reports for case in report.cases]
    assert named == [f"test_{one}.py::test_{one}" for one in tests]
    assert ["add to $PYTHONPATH" in one for one in done.problems] == ([] if patterns else [True])
