"""The composite action's steps, in a job of the stand-in. Installing is left out."""

import gzip
import json
import shutil
import subprocess
import zipfile
from io import BytesIO

import pytest
import yaml

from flakewarden.checks.intake.uploads import read_upload
from tests import own_steps
from tests.conftest import ROOT
from tests.machine import ACTION, machine

TESTS = "def test_a():\n    assert False\n\n\ndef test_b():\n    assert False\n"
FILES = {"api/test_a.py": TESTS, "lib/click.py": "raise SystemExit('the project has this')\n"}


@pytest.fixture
def job(hub, tmp_path):
    """A run, and a call that plays one more job in it."""
    repo = hub.create_repository("team/shop", FILES)
    run, runner = repo.start_workflow(), machine(repo, tmp_path)
    return run, lambda workflow: runner.play(run, workflow, "test")


def calling(inputs, **env):
    steps = [{"uses": "actions/checkout@v7"}, {"uses": ACTION, "with": inputs, "env": env}]
    return json.dumps({"jobs": {"test": {"steps": steps}}})


def test_with_no_app_the_failure_stays_red_and_goes_into_the_artifact(job):
    run, play = job
    inputs = {
        "run": "pytest -k 'not test_b' test_*.py\n",
        "options": "--suite 'my unit' --variant py3.8",
        "working-directory": "api",
    }

    played = play(calling(inputs, PYTHONPATH="../lib"))

    assert played.failed == ["Test"]
    [artifact] = run.artifacts
    assert artifact.name.startswith("flakewarden-1-")
    with zipfile.ZipFile(BytesIO(artifact.archive)) as archive:
        [upload] = [read_upload(gzip.decompress(archive.read(name))) for name in archive.namelist()]
    assert (upload.suite, upload.variant) == ("my unit", "py3.8")
    assert [one.test for one in upload.failures] == ["api/test_a.py::test_a"]


def test_two_calls_of_one_reusable_workflow_keep_both_artifacts(job):
    run, play = job
    for _ in range(2):
        assert "already exists" not in play(calling({"run": "false"})).log
    assert len(run.artifacts) == 2

    leaves_a_file = 'mkdir "$RUNNER_TEMP/flakewarden"; touch "$RUNNER_TEMP/flakewarden/a"'
    by_hand = own_steps.TESTS.replace('pipx install "$SOURCE"', leaves_a_file)
    by_hand = by_hand.replace("flakewarden run -- pytest", "exit 0")
    assert [play(by_hand).failed for _ in range(2)] == [[], ["Keep what could not be uploaded"]]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("npm test -- --grep 'a|b' # why", ["npm", "test", "--", "--grep", "a|b"]),
        ("# it's all\npytest \\\n  -x\n\n", ["pytest", "-x"]),
        ("PYTHONPATH=src A='b c' pytest", ["env", "PYTHONPATH=src", "A=b c", "pytest"]),
        ("pytest\nruff check\n", None),
        ("pytest # or \\\nruff check", None),
        ("cd api && pytest", None),
        ("pytest | tee log", None),
        ("time pytest", None),
    ],
)
def test_one_program_is_started_directly_and_anything_else_as_a_script(typed, words, tmp_path):
    steps = yaml.safe_load((ROOT / "deploy/action/action.yml").read_text())["runs"]["steps"]
    [script] = [step["run"] for step in steps if step["name"] == "Test"]
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nprintf '%s\\0' \"$@\"\n")
    python.chmod(0o755)
    given = {"PYTHON": str(python), "OPTIONS": "--suite a # why", "COMMAND": typed}
    env = {f"FLAKEWARDEN_{name}": value for name, value in given.items()}
    bash = shutil.which("bash")

    said = subprocess.check_output([bash, "-eo", "pipefail", "-c", script], env=env, text=True)

    as_script = [bash, "--noprofile", "--norc", "-eo", "pipefail", "-c", typed]
    assert said.split("\0")[3:-1] == ["run", "--suite", "a", "--", *(words or as_script)]


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({}, "one of `run`"),
        ({"run": "echo out''side", "job": "1"}, "one of `run`"),
    ],
)
def test_a_wrong_call_is_refused_and_runs_nothing(job, inputs, said):
    run, play = job
    played = play(calling(inputs))
    assert (len(played.failed), said in played.log, run.artifacts) == (1, True, [])
    assert "outside" not in played.log
