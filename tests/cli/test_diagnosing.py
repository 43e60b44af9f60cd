"""What `diagnose` prints of a search's answer."""

import json
import shlex

import pytest
from click.testing import CliRunner

from flakewarden.bot.cli import diagnosing
from flakewarden.bot.cli.commands.diagnose import diagnose
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit
from flakewarden.checks.diagnosis.model import Unconfirmed
from tests.project import Project

TEST, FIRST = "a.test.js > starts\nat zero", "a.test.js > counts\nup"
SECRET = "s3cr3t-Of-the-9x7Q"


@pytest.fixture
def printed(tmp_path, monkeypatch):
    project = Project(tmp_path / "project")
    commit = project.commit({"a.test.js": f"let key;\n  key = '{SECRET}';\n"})
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("SHOP_API_KEY", SECRET)

    def printed(*words, **found):
        def answer(request, *_, **__):
            return Diagnosis(test=request.test, commit=commit, **found)

        monkeypatch.setattr(diagnosing, "diagnose", answer)
        typed = ["--test", json.dumps(TEST), *words]
        return CliRunner().invoke(diagnose, typed, catch_exceptions=False).stdout

    return printed


def test_a_culprit_is_shown_with_its_line_and_no_secret(printed):
    culprit = Culprit(kind="global", name="key", file="a.test.js", line=2, clues={"was": SECRET})
    found = {"mechanism": "shared-state", "culprits": [culprit]}
    said = printed(**found)
    assert "Cause: The global key is changed at a.test.js:2.\n    key = '[redacted]';\n" in said
    assert f"flakewarden fix --test {shlex.quote(json.dumps(TEST))}\n" in said
    assert json.loads(printed("--json", **found))["culprits"] == [
        {"kind": "global", "name": "key", "file": "a.test.js", "line": 2, "test": None}
    ]


def test_a_lead_that_is_not_confirmed_comes_with_its_commands(printed):
    after = Conditions(after=(FIRST,))
    lead = Unconfirmed(mechanism="order-dependence", name="", conditions=after, runs=4, failed=4)
    found = {"ended": "out-of-time", "unconfirmed": lead}
    heading, *_, measure, again = printed("--budget", "20", **found).splitlines()
    assert heading.startswith("Unconfirmed order-dependence: ")
    assert shlex.split(measure)[-2:] == ["--after", json.dumps(FIRST)]
    assert again.endswith("--budget 60")
    assert json.loads(printed("--json", **found))["unconfirmed"]["conditions"] == ["--after", FIRST]


def test_a_test_that_fails_by_chance_has_a_way_on_when_the_time_is_spent(printed):
    *_, plain, again = printed(ended="out-of-time", runs=20, failed=5).splitlines()
    assert plain.startswith("A fix can still be proven by plain runs: flakewarden reproduce")
    assert again.endswith("--budget 1800")
