"""The composite action's own shell, in a job of the stand-in. Installing is left out."""

import gzip
import sys
import zipfile
from io import BytesIO
from pathlib import Path

import yaml

from flakewarden.checks.intake.uploads import read_upload
from tests.conftest import ROOT

INSTALL, TEST, _ = yaml.safe_load((ROOT / "deploy/action/action.yml").read_text())["runs"]["steps"]
FILES = {"test_a.py": "def test_a():\n    assert False\n\n\ndef test_b():\n    assert False\n"}


def run_action(hub, command):
    run = hub.create_repository("team/shop", FILES).start_workflow()
    run.job("test", ["true"])
    tool = Path(run.variables["RUNNER_TEMP"], "flakewarden-tool/bin/flakewarden")
    tool.parent.mkdir(parents=True)
    tool.write_text(f"#!/bin/sh\nexec '{sys.executable}' -P -m flakewarden \"$@\"\n")
    tool.chmod(0o755)
    bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]  # as Actions calls it
    assert run.step([*bash, INSTALL["run"]]).returncode == 0
    lines = Path(run.variables["GITHUB_OUTPUT"]).read_text().splitlines()
    outputs = dict(line.split("=", 1) for line in lines)
    given = ("", outputs["outbox"], "--suite 'my unit'", command)
    done = run.step([*bash, TEST["run"]], dict(zip(TEST["env"], given, strict=True)))
    return done, run.upload_artifact(outputs["artifact"], outputs["outbox"])


def test_with_no_app_the_failure_stays_red_and_goes_into_the_artifact(hub):
    done, artifact = run_action(hub, f"'{sys.executable}' -m pytest -k 'not test_b' test_*.py\n")
    assert done.returncode == 1, done.stderr
    assert artifact.name.startswith("flakewarden-1-")
    with zipfile.ZipFile(BytesIO(artifact.archive)) as archive:
        [upload] = [read_upload(gzip.decompress(archive.read(name))) for name in archive.namelist()]
    assert (upload.suite, [one.test for one in upload.failures]) == (
        "my unit",
        ["test_a.py::test_a"],
    )


def test_a_second_command_is_refused_and_does_not_run(hub):
    done, artifact = run_action(hub, "true && echo outside")
    assert (done.returncode > 0, done.stdout, artifact) == (True, "", None)
    assert "syntax error" in done.stderr
