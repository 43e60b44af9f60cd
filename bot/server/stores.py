"""The App's stores, as an operator's command opens them: to see the queue, back up and restore."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from flakewarden.bot.ledger import copying
from flakewarden.bot.ledger.database import connect, migrate, transaction
from flakewarden.bot.queue import Queue, create_queue
from flakewarden.bot.queue.stored import EVENTS
from flakewarden.bot.settings import PREFIX, Settings
from flakewarden.checks.errors import BadInput

# A backup is a ledger in SQLite, with this beside its tables.
_UNFINISHED = sa.Table("unfinished_jobs", sa.MetaData(), sa.Column("event", sa.Text))


@dataclass(frozen=True)
class Copied:
    """How many test failures and unfinished events a backup holds."""

    failures: int
    jobs: int


@contextmanager
def open_queue(settings: Settings) -> Iterator[Queue]:
    if not settings.database_url and not (settings.data_dir / "queue.sqlite").is_file():
        raise BadInput(f"there is no ledger in {settings.data_dir}; set {PREFIX}DATA_DIR")
    with _opened(settings.store_url("queue"), queue=True) as database:
        if not (queue := Queue(database)).exists():
            raise BadInput(f"the App has never run on the database in {PREFIX}DATABASE_URL")
        queue.deliveries.create()  # only an older release may have run on it
        yield queue


def back_up(settings: Settings, file: Path) -> Copied:
    """Writes a backup, which appears only once it is whole. The App may be running."""
    if file.exists():
        raise BadInput(f"{file} exists already, and a backup replaces nothing")
    with ExitStack() as stack:
        queue = stack.enter_context(open_queue(settings))
        ledger = stack.enter_context(_ledger(settings.store_url("ledger")))
        stack.enter_context(_file_errors(f"cannot write {file}"))
        draft = Path(stack.enter_context(TemporaryDirectory(dir=file.parent)), "backup")
        draft.touch(0o600)
        with _ledger(_url(draft)) as backup:
            before = queue.unfinished()  # one may end, and another begin, while we copy
            failures = copying.copy(ledger, backup)
            events = list(dict.fromkeys([*before, *queue.unfinished()]))
            with transaction(backup) as connection:
                _UNFINISHED.create(connection)
                for event in events:
                    connection.execute(_UNFINISHED.insert(), {"event": event})
        os.link(draft, file)  # which, unlike a rename, cannot replace a file made meanwhile
    return Copied(failures, len(events))


def restore(settings: Settings, file: Path) -> Copied:
    """Fills an empty store from a backup."""
    with ExitStack() as stack:
        # Migrations run on a copy, since the backup may be older than this release.
        working = Path(stack.enter_context(TemporaryDirectory()), "backup")
        with _file_errors(f"cannot read {file}"):
            shutil.copyfile(file, working)
        backup = stack.enter_context(_opened(_url(working)))
        try:
            with backup.connect() as connection:
                events = connection.scalars(_UNFINISHED.select()).all()
                whole = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
        except sa.exc.DatabaseError:
            whole = False
        if not whole:
            raise BadInput(f"{file} is damaged, or was not made by `flakewarden backup`")
        migrate(backup)
        ledger = stack.enter_context(_ledger(settings.store_url("ledger")))
        database = stack.enter_context(_opened(settings.store_url("queue"), queue=True))
        # An old queue would take new runs and resent webhooks for ones that it has seen.
        if (queue := Queue(database)).any_stored() or not copying.is_empty(ledger):
            raise BadInput(
                "this store is in use, and a restore replaces nothing: "
                f"give a new {PREFIX}DATA_DIR, or an empty database in {PREFIX}DATABASE_URL"
            )
        failures = copying.copy(backup, ledger)
        create_queue(database)
        for event in events:
            queue.add(EVENTS.validate_json(event))
    return Copied(failures, len(events))


def _url(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


@contextmanager
def _opened(url: str, *, queue: bool = False) -> Iterator[sa.Engine]:
    database = connect(url, queue=queue)
    try:
        yield database
    except sa.exc.OperationalError as error:
        cause = str(error.orig).partition("\n")[0]
        raise BadInput(f"the database failed: {cause}") from error
    finally:
        database.dispose()


@contextmanager
def _ledger(url: str) -> Iterator[sa.Engine]:
    with _opened(url) as database:
        migrate(database)
        yield database


@contextmanager
def _file_errors(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{what}: {error.strerror}") from error
