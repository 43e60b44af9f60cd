"""A real `flakewarden serve`, as its operator sees it."""

import gzip
import json
import resource
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import sentry_sdk

from flakewarden.bot.runner.client import AppError, Client
from flakewarden.bot.server import monitoring
from flakewarden.bot.settings import Settings
from flakewarden.checks.errors import BadInput
from tests.operations import replica
from tests.operations.processes import PUBLIC_URL, Host, Unwatched, Watched, eventually
from tests.postgres import running_postgres
from tests.stories.driver import TEST, failure

TOKEN = "ghs_4242_" + "aB3" * 40 + ".cD4eF5.gH6"
FAILED_COMMANDS = 'flakewarden_jobs_ended_total{kind="comment",outcome="failed"}'


@pytest.fixture
def sentry():
    """Takes envelopes on loopback, and keeps them."""

    class Ingest(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.envelopes.append(gzip.decompress(body).decode())
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Ingest) as server:
        server.envelopes, server.dsn = [], f"http://key@127.0.0.1:{server.server_port}/1"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def ask_for_help(story):
    issue = story.repo.open_issue("A question")
    story.repo.comment(issue, "author", "/flake help")
    return issue


def test_a_refused_event_shows_everywhere_without_secrets_and_can_be_retried(hub, sentry, tmp_path):
    story = Unwatched(hub).story("hidden-team/hidden-shop", private=True)
    said = f"no {TOKEN} nor {hub.webhook_secret}"
    refusal = hub.fail(422, method="POST", path="/comments$", message=said, times=100)
    with Host(hub, tmp_path / "host", sentry_dsn=sentry.dsn) as host:
        server = host.start()
        hub.webhook_url = f"{server.url}/webhook"
        issue, run = ask_for_help(story), story.start_ci()
        hub.deliver()
        client = Client(server.url, {"FLAKEWARDEN_TOKEN": run.oidc_token(PUBLIC_URL)})
        client.upload(story.repo.name, story.packed(run, TEST))
        eventually(lambda: server.metric("flakewarden_refused"), saying=server.log)

        listed = host.run("jobs", "list")
        assert listed.returncode == 1
        envelope = eventually(lambda: sentry.envelopes, saying=server.log)[0]
        lines = [json.loads(line) for line in server.log().splitlines() if "listens on" not in line]
        logged = next(line for line in lines if line["level"] == "error")
        assert logged["message"].partition(" waits")[0] in listed.stdout
        for told in (listed.stdout, envelope, logged["error"]):
            assert "422 no [redacted] nor [redacted]" in told
            assert TOKEN not in told
            assert hub.webhook_secret not in told
        assert '"vars"' not in envelope
        assert server.get("/hidden-team/hidden-shop")[0] != 500
        metrics = server.get("/metrics")[1]
        assert 'route="/api/v1/repos/{owner}/{repo}/runs",status="201"} 1.0' in metrics
        assert "hidden" not in metrics

        refusal.times = 0
        assert host.run("jobs", "retry").returncode == 0
        eventually(lambda: len(story.repo.comments(issue)) == 2, saying=server.log)


def test_sentry_is_off_without_a_dsn_of_ours_and_a_bad_one_is_named(sentry, monkeypatch):
    monkeypatch.setattr(monitoring, "_start_logs", lambda redactor: None)  # they are pytest's
    monkeypatch.setenv("SENTRY_DSN", sentry.dsn)
    monitoring.start_monitoring(Settings(_env_file=None))
    with pytest.raises(BadInput, match="FLAKEWARDEN_SENTRY_DSN should read"):
        monitoring.start_monitoring(Settings(_env_file=None, sentry_dsn="127.0.0.1"))
    assert not sentry_sdk.get_client().is_active()


def test_sigterm_lets_the_running_event_end(hub, store, tmp_path):
    story = Unwatched(hub).story("team/shop")
    with Host(hub, tmp_path / "host", **store) as host:
        server = host.start()
        hub.webhook_url = f"{server.url}/webhook"
        hub.on_request.append(
            lambda it: it.path.endswith("/reactions") and server.process.send_signal(signal.SIGTERM)
        )
        hub.pending.clear()
        issue = ask_for_help(story)
        hub.deliver()

        assert server.process.wait(timeout=120) == 0

        assert len(story.repo.comments(issue)) == 2
        assert '"level": "error"' not in server.log()


def test_without_its_database_it_says_so_and_acknowledges_nothing(hub, tmp_path):
    story = Unwatched(hub).story("team/shop")
    with (
        running_postgres(durable=True) as postgres,
        Host(hub, tmp_path / "host", database_url=postgres.database()) as host,
    ):
        server = host.start()
        hub.webhook_url = f"{server.url}/webhook"
        assert server.get("/readyz")[0] == 200

        postgres.stop()
        issue = ask_for_help(story)
        command = hub.pending[-1]
        hub.deliver(strict=False)
        assert (server.get("/healthz")[0], server.get("/readyz")[0]) == (200, 503)
        assert command.status == 503
        assert "flakewarden_database_up 0.0" in server.get("/metrics")[1]

        postgres.start()
        eventually(lambda: server.get("/readyz")[0] == 200, saying=server.log)
        eventually(lambda: "is holding its lock again" in server.log(), saying=server.log)
        hub.deliver(lambda _: [command])
        eventually(lambda: len(story.repo.comments(issue)) == 2, saying=server.log)


def test_a_server_that_cannot_write_is_not_ready_and_goes_on_when_it_can(hub, tmp_path):
    def limit_files(most):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, resource.RLIM_INFINITY))

    with Host(hub, tmp_path / "host") as host:
        replica.set_time(tmp_path / "clock", hub.clock())
        server = host.start(replica.command(tmp_path / "clock", 1))
        story = Watched(hub, server).story("team/shop")
        run = story.start_ci()
        story.settle()
        assert server.get("/readyz")[0] == 200

        hub.on_request.append(lambda it: it.path.endswith("/comments") and limit_files(4096))
        ask_for_help(story)  # its event is in hand when the disk fills
        hub.deliver()
        eventually(lambda: server.metric(FAILED_COMMANDS), saying=server.log)
        status, said = server.get("/readyz")
        assert (status, "its disk is full" in said) == (503, True)
        assert "flakewarden_database_up 0.0" in server.get("/metrics")[1]
        with pytest.raises(AppError, match=r"503: .* its disk is full"):
            story.upload(run)

        hub.on_request.clear()
        limit_files(resource.RLIM_INFINITY)
        assert story.check(story.push("main", {"a": "a"})).conclusion == "neutral"


def test_strike_reads_the_value_from_standard_input_while_the_server_runs(hub, store, tmp_path):
    with Host(hub, tmp_path / "host", **store) as host:
        story = Watched(hub, host.start()).story("team/shop")
        story.flake("main", failure(said="refused two words"))
        issue = story.issue()
        story.comment(issue, "/flake status test_total\n\nIs it two words?")
        story.comment(issue, "/flake status test_total")

        assert "no value came on standard input" in host.run("strike", input="").stderr
        done = host.run("strike", input="PHRASE=two words\r\n")

        assert done.returncode == 0, done.stderr
        assert "Struck from what is stored (failures: 1, jobs: 1)." in done.stdout
        assert f"Struck from the check {story.repo.url}/runs/{story.check().id}" in done.stdout
        assert "refused [redacted]" in story.summary()
        assert "refused [redacted]" in issue.comments[-1].body
        assert host.run("strike", input="two words").stdout == "The value was not found.\n"
