"""Small projects with deterministic flakes, and the door as a user calls it."""

import json
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.harness import Harness
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.harness.target import find_target
from flakewarden.bot.runner.harness.trial import Trial, shim_bytes
from flakewarden.bot.runner.jobs.reproduce.folder import read_folder
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.gate.policy import POLICY_PATH, Policy
from tests.project import Project

POLICY = {POLICY_PATH: "[reproduce]\nmin_runs = 5\n"}
TEST = "test_a.py::test_a"
SCRIPT = "a.test.js > outer > it (works)"
SHELL_TEST = "shell::works"
COMMAND = "sh run.sh {junit}"
_SHELL_FRAMEWORK = """
    said=$(sed -n 's/^check: //p' check.yaml | sh 2>&1) || fault="<failure>$said</failure>"
    echo "$said"
    echo "<testsuite><testcase classname='shell' name='works'>$fault</testcase></testsuite>" > "$1"
"""


def shell_test(command):
    """A framework of one test, which is this command. A run takes milliseconds."""
    return {"run.sh": _SHELL_FRAMEWORK, "check.yaml": f"check: {command}\n"}


def one_test(body, above=""):
    return {"test_a.py": f"import os, pytest\n{above}\ndef test_a():\n    {body}\n"}


class Door(Project):
    """Each has a temp root of its own, and a lock that no other test waits for."""

    def __init__(self, folder):
        super().__init__(folder / "project")
        self.temp = folder / "temp"
        self.temp.mkdir()
        self.outside = folder / "outside"
        self.outside.mkdir()
        self.lock = folder / "door.lock"
        self.settings = {
            "TMPDIR": str(self.temp),
            "OUTSIDE": str(self.outside),
            "FLAKEWARDEN_LOCK": str(self.lock),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # our own plugins double the time of a run
            "PYTHONDONTWRITEBYTECODE": "",
            "TZ": "UTC",
        }

    def environment(self, extra=None):
        return super().environment(self.settings | (extra or {}))

    def history(self, parent, fix, message="Fix"):
        return self.commit(POLICY | parent), self.commit(fix, message)

    def call(self, test, *flags, **options):
        return self.flakewarden("reproduce", "--test", test, "--fix", "HEAD", *flags, **options)

    def reproduce(self, test, *flags, **options):
        done = self.call(test, "--json", *flags, **options)
        assert done.stdout, done.stderr
        answer = json.loads(done.stdout)
        assert done.returncode == (0 if answer["verdict"] == "accepted" else 1)
        return answer

    def attempts(self):
        return read_folder(self.root / "ci" / "flake_attempts").attempts

    def is_clean(self):
        return not any(self.temp.iterdir()) and len(self.git("worktree", "list").splitlines()) == 1

    @contextmanager
    def harness(self, files, test=TEST, shim=None, suite=None, **conditions):
        """Commits the files, and gives a function that makes one run."""
        head, checkout, asked = self.commit(files), Checkout(self.root), Conditions(**conditions)
        policy = Policy(suites={"unit": suite or {}})
        target = find_target(checkout, [head], test, "unit", policy, asked)
        with Harness(checkout, target, asked, Progress()) as harness:
            prepare = cache(harness.prepare)

            def run(commit=None, number=0, scope="alone", test=test, trace=None, **changes):
                now = replace(asked, **changes)
                trial = Trial(
                    test=test,
                    files=target.files,
                    conditions=now,
                    shim=shim_bytes(now.preload, shim),
                    scope=scope,
                    number=number,
                    trace=trace,
                )
                return harness.run(prepare(commit or head), trial)

            yield run
        assert self.is_clean()

    def run(self, files, *arguments, **conditions):
        with self.harness(files, *arguments, **conditions) as run:
            return run()
