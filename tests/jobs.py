"""Runs `flakewarden run` and `upload` as a CI job would, and reads what they leave."""

import gzip
import json
import shutil
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

from pydantic import TypeAdapter

from flakewarden.checks.runs.upload import Upload

UPLOAD = TypeAdapter(Upload)
# Our own plugins would double the time of every sample run.
FEW_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


@dataclass
class Job:
    code: int
    said: str  # our own lines
    output: str
    upload: Upload | None  # from the outbox

    @property
    def failed(self):
        return sorted({one.test for one in self.upload.failures if not one.retried})

    @property
    def retried(self):
        return {one.test: one.message or one.text for one in self.upload.failures if one.retried}


def job(project, *arguments, env=FEW_PLUGINS, cwd=None):
    outbox = project.root.parent / "outbox"
    shutil.rmtree(outbox, ignore_errors=True)
    settings = {"FLAKEWARDEN_OUTBOX": str(outbox), "no_proxy": "127.0.0.1", **env}
    # One bytecode cache for the session, outside the sample checkouts.
    cache = project.root.parent.parent / "bytecode"
    settings |= {"PYTHONPYCACHEPREFIX": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
    done = project.flakewarden(*arguments, env=settings, cwd=cwd)
    ours = [line for line in done.stderr.splitlines() if line.startswith("flakewarden: ")]
    kept = [read_upload(file.read_bytes()) for file in outbox.glob("*")]
    return Job(done.returncode, "\n".join(ours), done.stdout + done.stderr, *kept or [None])


def read_upload(data):
    return UPLOAD.validate_json(gzip.decompress(data))


def leases(*tests, days=3, **fields):
    end = datetime.now(UTC).date() + timedelta(days=days)
    row = {"owner": "@team", "reason": "clock skew, #12", "expires_on": end.isoformat(), **fields}
    rows = [{"test_id": test, **row} for test in tests]
    return {"ci/flake_leases.json": json.dumps({"leases": rows})}


def junit(**outcomes):
    """Each value is what goes inside that test's element."""
    cases = (f'<testcase classname="C" name="{n}">{x}</testcase>' for n, x in outcomes.items())
    return f"<testsuite>{''.join(cases)}</testsuite>"


def whole(report):
    """The report as mocha's, in which a test after the last failure shows that every one ran."""
    return f'<testsuites name="Mocha Tests">{report}</testsuites>'


def writing(report, code):
    """The arguments of `run` for a tool that has no hook of ours."""
    script = "import sys; open('out.xml', 'w').write(sys.argv[1]); sys.exit(int(sys.argv[2]))"
    return ["--report", "out.xml", "--", sys.executable, "-Sc", script, report, code]


@contextmanager
def serving(*answers):
    """A server on loopback that gives these (status, body) answers in turn. None hangs up."""
    waiting, requests = list(answers), []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(self)
            if answer := waiting.pop(0):
                status, body = answer
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
            thread.join()
