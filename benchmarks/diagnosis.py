"""Diagnoses small real flakes, and proves each one's fix under the conditions found.

    .venv/bin/python -m benchmarks.diagnosis [--runner pytest|jest|vitest] [--min-runs N] [NAME...]

It calls the command line as a user does. It exits 1 if a mechanism or a verdict is not the
expected one. With pytest and 50 runs a side it makes about 1,700 runs.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from flakewarden.checks.gate.policy import POLICY_PATH
from tests.door import Door
from tests.flakes import FLAKES, Flake, rates_service

NODE_MODULES = Path(__file__).parent.parent / "tests" / "node" / "node_modules"

# These depend on real chance or real load, so the test suite cannot hold them.
MORE_PYTHON = {
    "the order of a set": Flake(
        "randomness",
        """
        def test_a():
            assert list({"ash", "elm"}) == ["ash", "elm"]
        """,
        ('{"ash", "elm"}', 'dict.fromkeys(["ash", "elm"])'),
    ),
    "a test that needs another": Flake(
        "order-dependence",
        """
        rows = []

        def test_insert():
            rows.append(1)

        def test_a():
            assert rows
        """,
        ("def test_a():", "def test_a():\n    test_insert()"),
    ),
    "a watchdog on wall time": Flake(
        "load-dependence",
        """
        import os

        def test_a():
            start = os.times()
            sum(range(10_000_000))
            end = os.times()
            assert end.elapsed - start.elapsed < 3.5 * (end.user - start.user)
        """,
        ("end.elapsed - start.elapsed < 3.5 * (end.user - start.user)", "end.user < 60"),
    ),
}


def script(mechanism, body, fix, above=""):
    source = f"""
        const fs = require("node:fs"), net = require("node:net"), os = require("node:os");
        const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
        let rows = [];
        it("works", async () => {{ {body} }});
        {above}
    """
    return Flake(mechanism, source, fix, test="a.test.js > works")


_FRESH_ROWS = "let rows = [];", "let rows; beforeEach(() => { rows = [] });"
_OWN_SERVICE = (
    'const own = net.createServer((socket) => socket.end("7")).unref(); '
    'await new Promise((up) => own.listen(0, "127.0.0.1", up)); '
    "process.env.RATES_PORT = own.address().port; "
)
NODE = {
    "a list that outlives the test": script(
        "shared-state", "expect(rows.push(1)).toBe(1)", _FRESH_ROWS
    ),
    "a polluter": script(
        "order-dependence",
        "expect(rows).toEqual([])",
        _FRESH_ROWS,
        'it("reads", () => {}); it("inserts", () => { rows.push(1) });',
    ),
    "two readings of the date": script(
        "clock",
        "const made = new Date(); expect(made.getDate()).toBe(new Date().getDate())",
        ("new Date().getDate()", "new Date(made).getDate()"),
    ),
    "an unseeded draw": script(
        "randomness",
        "expect(Math.random()).toBeLessThan(0.6)",
        ("expect(", "Math.random = () => 0.5; expect("),
    ),
    "a write that is not awaited": script(
        "unawaited-async",
        'fs.promises.mkdir("out", { recursive: true }); '
        "await fs.promises.readFile(process.execPath); "
        'expect(fs.existsSync("out")).toBe(true)',
        ("fs.promises.mkdir", "await fs.promises.mkdir"),
    ),
    "a service outside the test": script(
        "network",
        "const rate = await fetchRate(); expect(2 * rate).toBe(14)",
        ("const rate", f"{_OWN_SERVICE}const rate"),
        "const fetchRate = () => new Promise((resolve, reject) => "
        'net.connect(process.env.RATES_PORT, "127.0.0.1")'
        '.on("data", resolve).on("error", reject));',
    ),
    "a fixed path": script(
        "resource-collision",
        'const lock = os.tmpdir() + "/lock"; fs.mkdirSync(lock); '
        "await sleep(200); fs.rmdirSync(lock)",
        ('"; fs.mkdirSync(lock); await sleep(200)', '-" + process.pid; fs.mkdirSync(lock)'),
    ),
    "a sleep in place of a wait": script(
        "fixed-sleep",
        "const saving = new Promise((done) => setTimeout(() => done(rows.push(1)), 5)); "
        "await sleep(50); expect(rows).toContain(1)",
        ("await sleep(50)", "await saving"),
    ),
    "an assertion on wall time": script(
        "load-dependence",
        "const start = performance.now(); rows.sort(); "
        "expect(performance.now() - start).toBeLessThan(500)",
        ("performance.now() - start", "rows.length"),
    ),
}


def project_for(framework, folder):
    door, files = Door(folder), {".gitignore": "node_modules"}
    if framework != "pytest":
        (door.root / "node_modules").symlink_to(NODE_MODULES.resolve())
        files["package.json"] = json.dumps({"scripts": {"test": framework}})
    if framework == "vitest":
        files["vitest.config.mjs"] = "export default { test: { globals: true } };"
    door.write(files)
    return door


def try_out(flake, framework, min_runs, folder):
    """The mechanism named, the runs that took, the conditions, and the door's answer."""
    door = project_for(framework, folder)
    door.commit({POLICY_PATH: f"[reproduce]\nmin_runs = {min_runs}\n"} | flake.broken)
    with rates_service() as env:
        done = door.flakewarden("diagnose", "--test", flake.test, "--json", env=env)
        if done.returncode:
            sys.exit(done.stderr)
        found = json.loads(done.stdout)
        door.commit(flake.fixed)
        return found, door.reproduce(flake.test, *found["conditions"], env=env)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runner", choices=["pytest", "jest", "vitest"], default="pytest")
    parser.add_argument("--min-runs", type=int, default=50)
    parser.add_argument("names", nargs="*", help="parts of the names of the flakes to run")
    asked = parser.parse_args()
    flakes = FLAKES | MORE_PYTHON if asked.runner == "pytest" else NODE
    wrong = 0
    for name, flake in flakes.items():
        if not any(part in name for part in asked.names or [""]):
            continue
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            found, answer = try_out(flake, asked.runner, asked.min_runs, Path(folder))
        wrong += (found["mechanism"], answer["verdict"]) != (flake.mechanism, "accepted")
        counts = (f"{answer[side]['failed']}/{answer[side]['runs']}" for side in ("parent", "fix"))
        runs = sum(tried["runs"] for tried in found["tried"])
        row = [name, found["mechanism"], f"{runs} runs", " ".join(found["conditions"]), *counts]
        print(*row, answer["reason"], f"{time.monotonic() - started:.0f} s", sep=" | ", flush=True)
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
