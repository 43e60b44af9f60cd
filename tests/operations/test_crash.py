"""What `flakewarden serve` has acknowledged outlives kill -9."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace

from flakewarden.bot.demo.standin import DeliveryFailed, webhooks
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.runner.client import AppError, Client, encode
from flakewarden.handlers.ports.events import MOST_STARTS
from flakewarden.handlers.ports.records import Head
from tests.operations.processes import PUBLIC_URL, Host, Unwatched, Watched, eventually
from tests.stories.driver import TEST, failure

TEAMS = 6
ENOUGH = 18  # of each kind


def test_kill_9_under_load_loses_no_acknowledged_webhook_or_upload(hub, tmp_path):
    stories = [Unwatched(hub).story(f"team{number}/shop") for number in range(TEAMS)]
    runs = [story.start_ci() for story in stories]
    # Before the threads: the stand-in makes its key on first use, and each would make its own.
    tokens = [run.oidc_token(PUBLIC_URL) for run in runs]
    comments, uploads = [], []

    def work(story, run, token):
        """Comments and uploads until the App is gone."""
        client = Client(first.url, {"FLAKEWARDEN_TOKEN": token})
        with suppress(DeliveryFailed, AppError):
            while True:
                with hub.lock:
                    issue = story.repo.open_issue("A question")
                    story.repo.comment(issue, "author", "/flake help")
                    delivery = hub.pending.pop()
                # Past the stand-in's log of deliveries, so that no redelivery can hide a loss.
                webhooks.send(delivery, f"{first.url}/webhook", hub.webhook_secret)
                comments.append((story, issue))
                said = f"after question {issue.number}"
                receipt = client.upload(story.repo.name, story.packed(run, failure(TEST, said)))
                uploads.append((story, receipt.run, said))

    def kill_in_the_middle_of_an_event(exchange):
        replied = exchange.method == "POST" and exchange.path.endswith("/comments")
        if replied and len(uploads) >= ENOUGH:
            first.kill()

    def replies():
        return [len(story.repo.comments(issue)) - 1 for story, issue in comments]

    with Host(hub, tmp_path / "host") as host:
        first = host.start()
        hub.on_request.append(kill_in_the_middle_of_an_event)
        with ThreadPoolExecutor(TEAMS) as teams:
            list(teams.map(work, stories, runs, tokens))
        assert first.process.wait(timeout=30) == -9, first.log()

        hub.on_request.clear()
        host.start()
        eventually(lambda: all(replies()), saying=host.logs)
        eventually(lambda: all(story.repo.check("main") for story in stories), saying=host.logs)

        assert len(comments) >= len(uploads) >= ENOUGH
        assert set(replies()) == {1}
        with closing(Ledger(f"sqlite:///{host.folder}/data/ledger.sqlite")) as ledger:
            for story, id, said in uploads:
                repo_ledger = ledger.of(story.repo.id)
                [kept] = repo_ledger.failures.as_reported(repo_ledger.runs.by_id([id])[id])
                assert kept.message.endswith(said)


def test_an_event_that_kills_the_process_is_set_aside_and_the_others_go_on(hub, tmp_path):
    with Host(hub, tmp_path / "host") as host:
        stage = Watched(hub, host.start())
        story, bystander = stage.story("team/shop"), stage.story("other/shop")
        run = story.start_ci(pull := story.open_pr({"a": "a"}, by="stranger", fork=True))
        (tmp_path / "outbox").mkdir()
        (tmp_path / "outbox" / "upload.json.gz").write_bytes(encode(story.packed(run)))
        run.upload_artifact("flakewarden-test", tmp_path / "outbox")
        hub.on_request.append(lambda it: it.path.endswith("/zip") and host.servers[-1].kill())

        def restart_until(done):
            deaths = 0
            while (
                eventually(lambda: host.servers[-1].process.poll() or done(), saying=host.logs)
                == -9
            ):
                deaths += 1
                host.start()
            stage.server = host.servers[-1]
            return deaths

        stage.settle()
        run.finish()
        commit = bystander.repo.commit("main", {"b": "b"})
        hub.deliver(reversed, strict=False)
        assert (
            restart_until(lambda: "this job is set aside" in host.servers[-1].log()) == MOST_STARTS
        )

        stage.settle()
        assert bystander.repo.check(commit)
        [event] = json.loads(host.run("jobs", "list", "--json").stdout)["failed"]
        assert (event["kind"], event["retry_at"]) == ("workflow", None)
        assert "waits for `jobs retry` or `jobs drop`" in host.run("jobs", "list").stdout
        assert host.run("jobs", "drop", event["key"]).returncode == 0
        assert host.run("jobs", "list").returncode == 0

        # Judging the commit reads the artifact too, and every event asks for that again.
        with closing(Ledger(f"sqlite:///{host.folder}/data/ledger.sqlite")) as ledger:
            heads = ledger.of(story.repo.id).records(Head)
            heads.change(pull.head, lambda head: replace(head, begun=MOST_STARTS - 1))
        story.repo.edit_pull(pull, body="More words.")
        hub.deliver(strict=False)
        assert restart_until(lambda: story.verdict(pull) == ("failure", "Could not be judged")) == 1

        hub.on_request.clear()
        story.repo.rerequest(pull)
        stage.settle()
        assert story.verdict(pull) == ("success", "No flaky failures")
