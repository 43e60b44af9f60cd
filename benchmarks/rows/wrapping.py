"""How much time `flakewarden run` adds to a pytest command.

Each pair runs the command bare and wrapped, in alternating order. The App is a server on loopback
that reads the upload and answers at once, so the network and the ledger are not in the figure.
"""

import json
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks.result import Result
from benchmarks.rows._projects import FLAKEWARDEN, commit, environment

NAME = "wrapping"

PAIRS = 7
LEASED = "test_0.py::test_leased"
TODAY = datetime.now(UTC).date().isoformat()
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
WRAPPER = [FLAKEWARDEN, "run", "--repo=bench/mark", "--"]
TESTS_A_FILE = 100


class App(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        owned = [{"test": LEASED, "owner": "@team", "expires_on": TODAY}]
        self.send_response(201)
        self.end_headers()
        self.wfile.write(json.dumps({"run": 1, "new": True, "owned": owned}).encode())

    def log_message(self, *_: object) -> None:
        pass


def make_project(folder: Path, tests: int) -> None:
    """One of the tests fails under a lease, which is the wrapper's longest path."""
    passing = "".join(f"def test_{n}(): pass\n" for n in range(TESTS_A_FILE))
    for n in range(tests // TESTS_A_FILE):
        text = passing if n else passing.replace("test_0(): pass", "test_leased(): assert 1 == 2")
        (folder / f"test_{n}.py").write_text(text)
    row = {"test_id": LEASED, "owner": "@team", "reason": "see #1", "expires_on": TODAY}
    commit(folder, {"ci/flake_leases.json": json.dumps({"leases": [row]})})


def seconds(wrapped: bool, folder: Path, environ: dict[str, str]) -> float:
    command = [*WRAPPER, *PYTEST] if wrapped else PYTEST
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True)
    elapsed = time.perf_counter() - started
    if done.returncode != (0 if wrapped else 1):
        sys.exit(f"unexpected exit code {done.returncode}:\n{done.stdout}{done.stderr}")
    return elapsed


def drop_bytecode(cache: Path) -> None:
    """Leaves the standard library's, as an install that does not compile would."""
    for folder in (sysconfig.get_path("purelib"), Path(__file__).resolve().parents[2]):
        shutil.rmtree(cache / Path(*Path(folder).parts[1:]), ignore_errors=True)


def compare(label: str, tests: int, settings: dict[str, str], compiled: bool) -> Result:
    environ = environment() | settings
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryDirectory() as cache:
        folder = Path(name)
        make_project(folder, tests)
        environ["PYTHONPYCACHEPREFIX"] = cache
        seconds(True, folder, environ)
        if not compiled:
            drop_bytecode(Path(cache))
            environ["PYTHONDONTWRITEBYTECODE"] = "1"
        orders = [(pair % 2 == 0, pair % 2 == 1) for pair in range(PAIRS)]
        times = [{one: seconds(one, folder, environ) for one in order} for order in orders]
    low, median, high = statistics.quantiles(pair[True] - pair[False] for pair in times)
    bare = statistics.median(pair[False] for pair in times)
    return Result(
        what=f"time that `run` adds to {tests:,} tests, {label}",
        value=median,
        unit="s",
        detail=f"to a bare {bare:.2f} s; quartiles {low:.2f} to {high:.2f} of {PAIRS} pairs",
    )


def measure() -> list[Result]:
    with HTTPServer(("127.0.0.1", 0), App) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        app = {"FLAKEWARDEN_URL": url, "FLAKEWARDEN_TOKEN": "benchmark"}
        try:
            return [
                compare("leases from the App", 100, app, compiled=True),
                compare("leases from git", 100, {}, compiled=True),
                compare("leases from the App", 5000, app, compiled=True),
                compare("installed without bytecode", 100, app, compiled=False),
            ]
        finally:
            server.shutdown()
