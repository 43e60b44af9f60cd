"""GitHub accepts and never answers. Each stall outlasts what must not wait for it."""

import signal
from concurrent.futures import ThreadPoolExecutor

from flakewarden.bot.ledger.export import export
from tests.operations.processes import Host, Watched, eventually
from tests.stories.driver import TEST, failure, lease_file, lease_row

LATE = "no lease applies, as GitHub cannot be read: GitHub did not answer in time"
STORED = 'flakewarden_requests_total{route="/api/v1/repos/{owner}/{repo}/runs",status="201"}'


def test_uploads_are_stored_and_answered_and_judged_later(hub, store, tmp_path):
    with Host(hub, tmp_path / "host", **store) as host:
        stage = Watched(hub, host.start())
        story, other = stage.story("team/shop"), stage.story("other/shop")
        story.ci()
        stage.server.kill()  # the next one has only the issuer's keys that this one kept
        failing = [story.start_ci() for _ in range(10)]
        green = other.start_ci()
        with hub.stalled() as stall, ThreadPoolExecutor(20) as jobs:
            stage.server = host.start()
            pages = [jobs.submit(stage.server.get, f"/{story.repo.name}") for _ in range(6)]
            receipts = jobs.map(lambda run: story.upload(run, failure(retried=True)), failing)
            assert other.upload(green).new
            assert {(one.new, one.notes) for one in receipts} == {(True, (LATE,))}
            ledger = store.get("database_url") or f"sqlite:///{host.folder}/data/ledger.sqlite"
            assert sum(row["kind"] == "run" for row in export(ledger)) == 12
            assert stall.held
        for run in (*failing, green):
            run.finish()

        def judged():
            host.run("jobs", "retry")
            stage.settle()
            return story.verdict() == ("failure", "1 red")

        assert {page.result()[0] for page in pages} <= {200, 404, 503}
        eventually(judged, saying=host.logs)


def test_a_ci_job_gets_its_lease_from_a_github_that_is_only_slow(hub, tmp_path):
    today = hub.clock().date()
    with Host(hub, tmp_path / "host") as host:
        stage = Watched(hub, host.start())
        story = stage.story(
            "team/shop", lease_file(lease_row(expires_on=str(today), leased_on=str(today)))
        )
        story.ci()
        stage.server.kill()
        stage.server, run = host.start(), story.start_ci()
        with ThreadPoolExecutor(1) as job:
            with hub.stalled("/git/blobs/"):
                receipt = job.submit(story.upload, run, TEST)
                eventually(lambda: stage.server.metric(STORED), saying=host.logs)
            assert [one.test for one in receipt.result().owned] == [TEST]


def test_an_owner_whose_events_all_wait_holds_up_no_other_and_loses_none_at_shutdown(hub, tmp_path):
    with Host(hub, tmp_path / "host") as host:
        stage = Watched(hub, server := host.start())
        quiet = stage.story("quiet/shop")
        noisy = [hub.create_repository(f"noisy/shop{n}", {"a": "a"}) for n in range(8)]
        with hub.stalled("/repos/noisy/") as stall:
            hub.deliver()
            eventually(lambda: stall.held >= 4, saying=host.logs)
            commit = quiet.repo.commit("main", {"a.py": "a = 1\n"})
            hub.deliver()
            eventually(lambda: quiet.repo.check(commit), saying=host.logs)
            assert (stall.held, server.metric('flakewarden_jobs{state="failed"}')) == (4, 0)

            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(timeout=120) == 0
        host.start().drain(hub)
        assert all(repo.check("main") for repo in noisy)
