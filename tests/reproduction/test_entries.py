"""The lines at which a clock, a generator or the like comes in, traced in plain Python and Node.

tests/long/test_entries.py traces the same flakes inside the frameworks.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from hashlib import sha256
from pathlib import Path

import pytest

from flakewarden.bot.runner.harness.observation import read_traced
from flakewarden.bot.runner.harness.trial import shim_bytes
from flakewarden.checks.attempts.conditions import Conditions, check_conditions
from flakewarden.checks.attempts.shims import traced
from flakewarden.checks.diagnosis.experiment import Experiment, Seen
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.tracing.entries import trace_entries
from flakewarden.checks.errors import BadInput
from flakewarden.checks.runs.abilities import Ability
from flakewarden.checks.runs.upload import Failure
from tests.entries import NODE, PYTHON, found, marked
from tests.flakes import rates_service

# The file, its first line, and a statement that tells us that it has come so far and waits for us.
SCRIPTS = {
    "py": ("a_test.py", "import sys", "print(flush=True); sys.stdin.read()"),
    "cjs": (
        "a.test.mjs",
        'import assert from "assert"; import fs from "fs"; import net from "net";',
        'console.log(); await new Promise((done) => process.stdin.on("end", done).resume());',
    ),
}


def run_script(probe, script, env):
    """Runs each copy as far as it gets, one after the other."""
    world, conditions = Path(tempfile.mkdtemp(dir=script.parent.parent)), probe.conditions
    output = world / "out"
    output.mkdir()
    plan = {"worktree": str(script.parent), "output": str(output), "hooks": str(output)}
    (output / "plan.json").write_text(json.dumps(plan | {"trace": probe.trace}))
    is_python = script.suffix == ".py"
    shim = world / ("sitecustomize.py" if is_python else "shim.cjs")
    shim.write_bytes(shim_bytes(conditions.preload, None) or b"")
    env = os.environ | env | conditions.env | dict.fromkeys(("TMPDIR", "PYTHONPATH"), str(world))
    copies = []
    for _ in range(conditions.copies):
        copy = subprocess.Popen(
            [sys.executable, "-S", "-c", f"import sitecustomize, {script.stem}"]
            if is_python
            else ["node", "--require", shim, script],
            cwd=script.parent,
            env=env | {"FLAKEWARDEN_PLAN": str(output / "plan.json")},
            text=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        )
        copy.stdout.readline()
        copies.append(copy)
    errors = "".join(copy.communicate()[1] for copy in copies)
    if not any(copy.returncode for copy in copies):
        return Seen("passed", traced=read_traced(output))
    print(errors)
    refusal = re.findall("Error: .*Flakewarden blocked.*|gaierror: .*", errors)
    return Seen(
        "failed", (Failure(test="a", message="".join(refusal)),), traced=read_traced(output)
    )


@pytest.mark.parametrize(
    ("language", "name"), [*(("py", name) for name in PYTHON), *(("cjs", name) for name in NODE)]
)
def test_the_line_is_named(tmp_path, language, name):
    entry = (PYTHON if language == "py" else NODE)[name]
    file, head, meet = SCRIPTS[language]
    script = tmp_path / "project" / file
    script.parent.mkdir()
    source = f"{head}\n{entry.source.replace('MEET', meet)}"
    script.write_text(source)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
    with rates_service() as env:
        experiment = Experiment(lambda p: run_script(p, script, env | {"FREE_PORT": port}), ())
        probes = Probes(Conditions(), Ability.PRELOAD, language, 1)
        lead = trace_entries(experiment, probes, entry.lead(language, experiment.run_once))
    assert found(lead) == marked(source.replace("port: FREE_PORT", f"port: {port}"))
    assert entry.clues.items() <= lead.culprits[-1].clues.items()
    assert all(f"{file}:{one.line}" in " ".join(lead.evidence) for one in lead.culprits)


def test_a_request_cannot_name_the_hooks():
    with pytest.raises(BadInput, match="is not a built-in shim"):
        check_conditions(Conditions(preload=traced("builtin:pause.py", "py")))


@pytest.mark.parametrize(("name", "digest"), [("pause.py", "ecccb74a"), ("pause.cjs", "146c2cc4")])
def test_a_built_in_shim_keeps_the_digest_that_policies_have_registered(name, digest):
    assert sha256(shim_bytes(f"builtin:{name}", None)).hexdigest().startswith(digest)
