"""What `flakewarden serve` has acknowledged outlives kill -9."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from bot.demo.standin import DeliveryFailed, webhooks
from bot.ledger import Ledger
from bot.runner.client import AppError, Client
from tests.operations.processes import PUBLIC_URL, Host, Unwatched, eventually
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

    def kill_in_the_middle_of_a_job(exchange):
        replied = exchange.method == "POST" and exchange.path.endswith("/comments")
        if replied and len(uploads) >= ENOUGH:
            first.kill()

    def replies():
        return [len(story.repo.comments(issue)) - 1 for story, issue in comments]

    with Host(hub, tmp_path / "host") as host:
        first = host.start()
        hub.on_request.append(kill_in_the_middle_of_a_job)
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
                book = ledger.book(story.repo.id)
                [kept] = book.failures.as_reported(book.runs.by_id([id])[id])
                assert kept.message.endswith(said)
