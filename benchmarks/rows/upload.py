"""What one failing upload costs, from its request until its check is written."""

import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.demo.stage import open_stage
from flakewarden.checks.verdict import weighing
from tests.stories.driver import Story

NAME = "upload"
TESTS = shop.suite_of(100)


def measure() -> list[Result]:
    with tempfile.TemporaryDirectory() as folder, open_stage(Path(folder)) as stage:
        story = Story(stage, shop.NAME, shop.lease_file(TESTS[:1], stage.clock().date()))
        story.tests = TESTS
        story.flake("main", shop.failure(TESTS[0]))
        _cost(story, TESTS[0])  # the first after a start also fills the server's memory
        return [
            *_results("a leased test fails", _cost(story, TESTS[0])),
            *_results("another test fails", _cost(story, TESTS[1])),
            *_results("a leased test fails in Actions", _cost(story, TESTS[0], from_actions=True)),
        ]


def _cost(story: Story, test: str, *, from_actions: bool = False) -> Counter[str]:
    """Counts the work for one upload, in a new pull request, in which this test fails."""
    stage, counts, explainer = story.stage, Counter[str](), weighing.Explainer
    pull = story.open_pr({f"docs/{len(story.repo.numbered)}.md": "Words.\n"})
    run = story.start_ci(pull)
    stage.settle()
    client = story.client(run.oidc_token(stage.url) if from_actions else story.token())
    listeners = {
        "before_cursor_execute": lambda *_: counts.update(["ledger"]),
        "commit": lambda *_: counts.update(["transactions"]),
    }

    def explaining(*arguments: object) -> object:  # which each weighing of the suspects does once
        counts["judgements"] += 1
        return explainer(*arguments)

    for name, listener in listeners.items():
        sa.event.listen(stage.service.ledger.engine, name, listener)
    with patch.object(weighing, "Explainer", explaining):
        receipt = client.upload(shop.NAME, story.packed(run, shop.failure(test)))
        stage.settle()
    for name, listener in listeners.items():
        sa.event.remove(stage.service.ledger.engine, name, listener)
    if not counts["judgements"] or bool(receipt.owned) != (test == TESTS[0]):
        raise RuntimeError(f"this is not the upload to count: {receipt}")
    return counts


def _results(kind: str, cost: Counter[str]) -> list[Result]:
    return [
        Result(what=f"judgements when {kind}", value=cost["judgements"], unit="", at_most=1),
        Result(
            what="its SQL statements on the ledger",
            value=cost["ledger"],
            unit="",
            at_most=60,
            detail=f"in {cost['transactions']} transactions; the queue's are not counted",
        ),
    ]
