"""A flake in a framework whose runs take milliseconds, and `fix` called in this process."""

import json

from click.testing import CliRunner

from flakewarden.bot.cli.commands.fix import fix as fix_command
from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.jobs.fix import own
from flakewarden.bot.runner.jobs.reproduce.local import local_look
from flakewarden.checks.gate.policy import POLICY_PATH, Policy
from flakewarden.checks.repairs.candidate import Candidate
from tests.door import COMMAND, SHELL_TEST

# Each line of the file is a test: its name, and a command. Exit 3 skips it, and 4 is a crash.
FRAMEWORK = """
    report=$(tr -d '\\r' < tests.yaml | while read -r name command; do
        sh -c "$command"
        case $? in 0) said=;; 3) said='<skipped/>';; 4) echo '<';; *) said='<failure/>';; esac
        echo "<testcase classname='shell' name='${name%:}'>$said</testcase>"
    done)
    echo "<testsuite>$report</testsuite>" > "$1"
"""
FLAKY, STEADY = 'works: test "$TZ" = UTC\n', 'works: test -n "$TZ"\n'
OTHERS = "other: test -f run.sh\nbroken: test -f nothing\n"
HONEST = 'sed -i.bak \'s/test "$TZ" = UTC/test -n "$TZ"/\' tests.yaml'
SUITE = f'[reproduce]\nmin_runs = 6\n[suites.unit]\ncommand = "{COMMAND}"\n'


def enter(door, monkeypatch):
    """Commits the flake, and makes this process a shell in that checkout."""
    door.commit({POLICY_PATH: SUITE, "run.sh": FRAMEWORK, "tests.yaml": FLAKY + OTHERS})
    for name, value in door.environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(door.root)
    return door


def call(*words):
    done = CliRunner().invoke(fix_command, ["--test", SHELL_TEST, *words], catch_exceptions=False)
    return done.exit_code, done.stdout


def fix(*words):
    code, said = call("--json", *words)
    answer = json.loads(said)
    assert code == (answer["verdict"] != "fixed" or bool(answer["not_applied"]))
    return answer


def objections(answer):
    return [refusal["objection"] for refusal in answer["refusals"]]


def next_look(project):
    return local_look(Checkout(project.root), SHELL_TEST, "unit", Policy(), [])


def writers_give(monkeypatch, *contents):
    made = [Candidate(f"Try {n}", {"tests.yaml": text.encode()}) for n, text in enumerate(contents)]
    monkeypatch.setattr(own, "candidates", lambda *_: iter(made))
