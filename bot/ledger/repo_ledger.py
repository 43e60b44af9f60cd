"""One repository's ledger."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from datetime import datetime

import sqlalchemy as sa

from flakewarden.bot.ledger import recording
from flakewarden.bot.ledger.database import batches, insert_into
from flakewarden.bot.ledger.due_checks import DueChecks
from flakewarden.bot.ledger.failures import Failures
from flakewarden.bot.ledger.jobs import Jobs
from flakewarden.bot.ledger.pairing import pair
from flakewarden.bot.ledger.records import Records
from flakewarden.bot.ledger.runs import Runs
from flakewarden.bot.ledger.setbacks import Setbacks
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.suspects import Suspects
from flakewarden.bot.ledger.tables import attempt_files, holdings
from flakewarden.checks.intake.origins import Place
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Upload
from flakewarden.handlers.ports.ledger import Stored


class RepoLedger:
    """The `RepoLedger` of handlers/ports/ledger.py, on SQL."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.runs = Runs(store)
        self.failures = Failures(store)
        self.jobs = Jobs(store)
        self.suspects = Suspects(store)
        self.due_checks = DueChecks(store)
        self.setbacks = Setbacks(store)

    def records(self, kind: type[Stored]) -> Records[Stored]:
        return Records(self._store, kind)

    @contextmanager
    def locked(self) -> Iterator["RepoLedger"]:
        with self._store.locked() as store:
            yield RepoLedger(store)

    def record(self, upload: Upload, *, fork: bool, now: datetime) -> tuple[Run, bool]:
        place = Place(commit=upload.commit, tree=upload.tree, origin=upload.origin, fork=fork)
        return recording.record(self._store, upload, place, now=now, confirmed=True)

    def record_at(self, upload: Upload, place: Place, *, now: datetime) -> tuple[Run, bool]:
        return recording.record(self._store, upload, place, now=now, confirmed=False)

    def move(self, run: Run, place: Place) -> Run:
        return recording.move(self._store, run, place)

    def conclude(self, run: Run, *, forgiven: Set[str]) -> None:
        recording.conclude(self._store, run, forgiven=forgiven)

    def pair_again(self, run: Run) -> bool:
        with self._store.locked() as store:
            return pair(store, run, succeeded=True)

    def hold(self, pull: int, objects: Iterable[str]) -> None:
        if new := set(objects) - self.held_by(pull):
            rows = [
                {"repository": self._store.repository, "pull": pull, "object": id} for id in new
            ]
            insert = insert_into(self._store.engine.name, holdings)
            self._store.write(insert.on_conflict_do_nothing(), rows)

    def held_by(self, pull: int) -> set[str]:
        query = sa.select(holdings).where(self._store.owns(holdings), holdings.c.pull == pull)
        return {row.object for row in self._store.read(query)}

    def holders(self, objects: Iterable[str]) -> Mapping[str, Set[int]]:
        return self._store.memory.each(holdings.name, set(objects), self._read_holders)

    def _read_holders(self, objects: list[str]) -> Mapping[str, Set[int]]:
        found = defaultdict(set)
        for batch in batches(objects):
            which = self._store.owns(holdings) & holdings.c.object.in_(batch)
            for row in self._store.read(sa.select(holdings).where(which)):
                found[row.object].add(row.pull)
        return found

    def keep_attempt(self, digest: str, files: Mapping[str, bytes]) -> None:
        rows = [
            {"attempt": digest, "path_key": path, "path": path, "content": data}
            for path, data in files.items()
        ]
        self._store.insert(attempt_files, rows)

    def attempt_files(self, digest: str) -> dict[str, bytes]:
        which = self._store.owns(attempt_files) & (attempt_files.c.attempt == digest)
        rows = self._store.read(sa.select(attempt_files).where(which))
        return {row.path: row.content for row in rows}
