"""The lines at which a clock, a generator or the like comes in, traced inside each framework."""

import json
import socket
import textwrap

import pytest

from flakewarden.bot.runner.checkout import Checkout
from flakewarden.bot.runner.harness.progress import Progress
from flakewarden.bot.runner.jobs.series import JobRequest, Series
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.experiment import Experiment, Seen
from flakewarden.checks.diagnosis.probes import Probes
from flakewarden.checks.diagnosis.tracing.entries import trace_entries
from flakewarden.checks.gate.policy import Policy
from tests.door import TEST, Door
from tests.entries import NODE, ONLY_IN_PYTEST, PYTHON, found, marked
from tests.flakes import rates_service

PYTEST = PYTHON | ONLY_IN_PYTEST
# Blank lines and comments that a compiler drops, so that only a source map gives the right line.
REQUIRES = "\n// A comment.\n\n" + "".join(
    f'const {name} =\n\n  require("node:{name}");\n' for name in ("assert", "fs", "net")
)


def project(framework, body):
    """The files, the test's file and the test."""
    if framework == "pytest":
        body = textwrap.indent(body.replace("MEET", "import time; time.sleep(1)"), "    ")
        return {"test_a.py": f"def test_a():\n{body}"}, "test_a.py", TEST
    body = body.replace("MEET", "await new Promise((done) => setTimeout(done, 1000));")
    head = "import { it } from 'vitest';" if framework == "vitest" else ""
    file = {"vitest": "a.test.ts", "mocha": "test/a.js"}.get(framework, "a.test.js")
    files = {
        ".gitignore": "node_modules",
        "package.json": json.dumps({"scripts": {"test": framework}}),
        file: f"{head}{REQUIRES}it('works', async () => {{\n{body}}});\n",
    }
    return files, file, f"{file} > works"


@pytest.mark.parametrize(
    ("framework", "name"),
    [
        *(("pytest", name) for name in PYTEST),
        *((framework, name) for framework in ("jest", "vitest", "mocha") for name in NODE),
    ],
)
def test_the_line_is_named(tmp_path, monkeypatch, node_modules, framework, name):
    door, entry = Door(tmp_path), (PYTEST if framework == "pytest" else NODE)[name]
    if framework != "pytest":
        (door.root / "node_modules").symlink_to(node_modules)
    files, file, test = project(framework, entry.source)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
    request = JobRequest(test=test, commit=door.commit(files), policy=Policy())

    def run(probe):
        seen = series.run_test(probe.conditions, trace=probe.trace)
        print(probe.name, probe.trace, seen.outcome, seen.evidence.output)
        return Seen(seen.outcome, seen.evidence.failures, traced=seen.traced)

    with rates_service() as env:
        for variable, value in door.environment(env | {"FREE_PORT": port}).items():
            monkeypatch.setenv(variable, value)
        series = Series(request, Checkout(door.root), Progress())
        with series.in_harness():
            language = series.target.framework.toolchain.builtin_shims
            probes = Probes(Conditions(), series.target.abilities, language, 1)
            lead = trace_entries(Experiment(run, ()), probes, entry.lead(language, run))
    assert found(lead) == marked(files[file].replace("port: FREE_PORT", f"port: {port}"))
    assert {(one.file, one.test) for one in lead.culprits} == {(file, test)}
    assert entry.clues.items() <= lead.culprits[-1].clues.items()
