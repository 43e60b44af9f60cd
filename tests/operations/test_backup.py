"""A backup of either store restores into either."""

from contextlib import closing

import pytest

from flakewarden.bot.demo.stage import START
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import create_queue
from flakewarden.bot.queue.stored import EVENTS
from flakewarden.bot.server.stores import Copied, back_up, open_queue, restore
from flakewarden.bot.settings import Settings
from flakewarden.checks.errors import BadInput
from flakewarden.handlers.ports.events import RunRecorded
from flakewarden.handlers.ports.records import LeaseState
from tests.operations.ledgers import SHOP, record
from tests.stories.driver import TEST, failure

WAITING = RunRecorded(repository=SHOP.id, installation=SHOP.installation, run=2)


def contents(settings):
    with closing(Ledger(settings.store_url("ledger"))) as ledger, open_queue(settings) as queue:
        repo_ledger = ledger.of(SHOP.id)
        return (
            (ledger.repositories(), ledger.tokens.of(SHOP.id), ledger.moments.get("deliveries")),
            [
                (run, repo_ledger.runs.results(run), repo_ledger.failures.as_reported(run))
                for run in repo_ledger.runs.where()
            ],
            (
                repo_ledger.failures.histories([]),
                repo_ledger.records(LeaseState).all(),
                repo_ledger.attempt_files("digest"),
            ),
            [EVENTS.validate_json(event) for event in queue.unfinished()],
        )


def filled(folder, **store):
    settings = Settings(_env_file=None, data_dir=folder, **store)
    with closing(Ledger(settings.store_url("ledger"))) as ledger:
        ledger.remember(SHOP)
        ledger.tokens.create(SHOP.id, "ci", START)
        ledger.moments.put(["deliveries"], START)
        repo_ledger = ledger.of(SHOP.id)
        record(repo_ledger, failure(said="a\0b"), failure(TEST + "x" * 5000))
        record(repo_ledger, passed=[TEST, TEST + "x" * 5000])
        repo_ledger.records(LeaseState).put(LeaseState(test_id=TEST, live=True))
        repo_ledger.keep_attempt("digest", {"attempt.json": b"\0\xff"})
    create_queue(connect(settings.store_url("queue"), queue=True))
    with open_queue(settings) as queue:
        queue.add(WAITING, "run 2")
    return settings


@pytest.mark.parametrize("onto", ["sqlite", "postgresql"])
def test_a_restored_store_holds_everything_and_takes_more(store, onto, request, tmp_path):
    old = filled(tmp_path / "old", **store)
    url = request.getfixturevalue("postgres").database() if onto == "postgresql" else None
    new = Settings(_env_file=None, data_dir=tmp_path / "new", database_url=url)
    file = tmp_path / "back up?.sqlite"

    assert back_up(old, file) == restore(new, file) == Copied(failures=2, jobs=1)

    assert contents(new) == contents(old)
    assert contents(new)[-1] == [WAITING]
    assert file.stat().st_mode & 0o777 == 0o600
    with closing(Ledger(new.store_url("ledger"))) as ledger:
        assert record(ledger.of(SHOP.id), failure()).id == 3
    with pytest.raises(BadInput, match="this store is in use"):
        restore(new, file)


def test_a_wrong_file_or_place_is_refused_and_loses_nothing(tmp_path):
    old, new = filled(tmp_path / "old"), Settings(_env_file=None, data_dir=tmp_path / "new")
    file = tmp_path / "backup"
    back_up(old, file)
    whole = file.read_bytes()
    with pytest.raises(BadInput, match="exists already"):
        back_up(old, file)
    with pytest.raises(BadInput, match=r"cannot write .*: No such file"):
        back_up(old, tmp_path / "absent" / "backup")
    with pytest.raises(BadInput, match="there is no ledger"):
        back_up(new, tmp_path / "nothing")
    with pytest.raises(BadInput, match=r"cannot read .*: No such file"):
        restore(new, tmp_path / "absent")
    assert file.read_bytes() == whole
    for content in (b"", b"words", whole[: len(whole) // 2]):
        file.write_bytes(content)
        with pytest.raises(BadInput, match="is damaged, or was not made by"):
            restore(new, file)
    assert not new.data_dir.exists()
