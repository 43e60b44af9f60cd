"""Takes each small flake for a new test, and sets `screen` beside plain re-runs of its file.

    .venv/bin/python -m benchmarks.screening [--runner pytest|jest|vitest] [NAME...]

Re-runs catch a flake if it both fails and passes in them.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.diagnosis import MORE_PYTHON, NODE, project_for
from tests.flakes import FLAKES, rates_service

RERUNS = 20
PLAIN = {"pytest": "python -m pytest -q", "jest": "jest", "vitest": "vitest --run"}


def without_its_test(flake):
    source = flake.broken[flake.file].replace("def test_a(", "def not_yet(")
    return flake.broken | {flake.file: source.replace('it("works"', 'it.skip("not yet"')}


def try_out(flake, framework, folder):
    """What `screen` named, whether the re-runs caught it, and the seconds of each."""
    door = project_for(framework, folder)
    door.commit(without_its_test(flake))
    door.commit(flake.broken)
    with rates_service() as env:
        started = time.monotonic()
        done = door.flakewarden("screen", "HEAD^", "HEAD", "--json", env=env)
        screened = time.monotonic()
        line = f'PATH="$PWD/node_modules/.bin:$PATH" {PLAIN[framework]} {flake.file}'
        options = {"cwd": door.root, "env": door.environment(env), "capture_output": True}
        codes = {subprocess.run(line, shell=True, **options).returncode for _ in range(RERUNS)}
    answer = json.loads(done.stdout)
    found = [one["mechanism"] or "unknown" for one in answer["flakes"] if one["test"] == flake.test]
    return "".join(found), len(codes) > 1, screened - started, time.monotonic() - screened


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runner", choices=[*PLAIN], default="pytest")
    parser.add_argument("names", nargs="*", help="parts of the names of the flakes to run")
    asked = parser.parse_args()
    flakes, rows = FLAKES | MORE_PYTHON if asked.runner == "pytest" else NODE, []
    for name, flake in flakes.items():
        if any(part in name for part in asked.names or [""]):
            with tempfile.TemporaryDirectory() as folder:
                rows.append(try_out(flake, asked.runner, Path(folder)))
            found, by_reruns, *seconds = rows[-1]
            said = found or "missed", "caught" if by_reruns else "missed"
            print(name, *said, *(f"{one:.0f} s" for one in seconds), sep=" | ", flush=True)
    found, by_reruns, screening, rerunning = zip(*rows, strict=True)
    print(f"screen: {sum(map(bool, found))} of {len(rows)}, in {sum(screening):.0f} s")
    print(f"{RERUNS} re-runs: {sum(by_reruns)} of {len(rows)}, in {sum(rerunning):.0f} s")


if __name__ == "__main__":
    main()
