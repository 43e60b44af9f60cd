"""Strikes a leaked value from one repository's part of the ledger."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

import sqlalchemy as sa
from pydantic import ValidationError

from flakewarden.bot.ledger import inventories, tables
from flakewarden.bot.ledger.database import Row, insert_into
from flakewarden.bot.ledger.jobs import Jobs, read_job
from flakewarden.bot.ledger.recording import signature_columns
from flakewarden.bot.ledger.records import Records, json_of
from flakewarden.bot.ledger.repo_ledger import RepoLedger
from flakewarden.bot.ledger.runs import RUN_JSON, Runs
from flakewarden.bot.ledger.setbacks import Setbacks, read_setback
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.suspects import CHANGES
from flakewarden.bot.ledger.tables import (
    attempt_files,
    failures,
    last_failures,
    records,
    runs,
    tallies,
)
from flakewarden.checks.errors import BadInput
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.redaction.documents import Strike, resealed, struck_json
from flakewarden.checks.runs.upload import Failure
from flakewarden.handlers.ports.records import RECORD_KINDS

_Read = TypeVar("_Read")
_ROWS_AT_ONCE = 500
_TEXTS = ("test", "file", "type", "message", "text")
_RUN_TEXTS = ("variant", "ci", "problems", "possible_retries", "properties")
_KINDS = {stored.name: kind for kind, stored in RECORD_KINDS.items()}


class Striking:
    """One strike, in short transactions so that the App can go on. With `dry`, it only counts."""

    def __init__(self, store: Store, strike: Strike, *, dry: bool) -> None:
        self._store, self._strike, self._dry = store, strike, dry
        self.counts: Counter[str] = Counter()
        self.since: datetime | None = None  # when the first run that held it began

    def run(self) -> None:
        store, lists = self._store, tables.inventories
        attempts, digests = self._attempts()
        # First, as only these can refuse, and together, as looks name their attempts.
        with store.locked() as held:
            self._records(held, digests)
            self._jobs(held, digests)
            self._setbacks(held)
            for digest, files in attempts.items():
                which = held.owns(attempt_files) & (attempt_files.c.attempt == digest)
                held.write(attempt_files.delete().where(which))
                RepoLedger(held).keep_attempt(digests.get(digest, digest), files)
            self._renamed(held, last_failures)
            self._renamed(held, tallies)
            self._renamed(held, tables.suspects)
            self._suspect_changes(held)
        for row in self._each(failures, failures.c.number):
            self._failure(row)
        for row in self._each(runs, runs.c.id):
            self._run(row)
        for (digest,) in store.read(sa.select(lists.c.digest).where(store.owns(lists))):
            self._inventory(digest)
        store.memory.forget()  # it changes what nothing else does

    def _found(self, kind: str) -> bool:
        """Counts a find, and says whether to write."""
        self.counts[kind] += 1
        return not self._dry

    def _each(self, table: sa.Table, key: sa.Column[int]) -> Iterator[Row]:
        ours, after = sa.select(table).where(self._store.owns(table)).order_by(key), 0
        while rows := self._store.read(ours.where(key > after).limit(_ROWS_AT_ONCE)):
            yield from rows
            after = rows[-1]._mapping[key]

    def _attempts(self) -> tuple[dict[str, dict[str, bytes]], dict[str, str]]:
        """The files to write for each attempt, and the new digests by the old."""
        store, changed, renamed = self._store, {}, dict[str, str]()
        ours = sa.select(attempt_files.c.attempt).where(store.owns(attempt_files))
        for (digest,) in store.read(ours.distinct()):
            files, digests = resealed(RepoLedger(store).attempt_files(digest), self._strike)
            if digests and self._found("attempts"):
                changed[digest] = files
            renamed |= digests
        return changed, renamed

    def _records(self, store: Store, digests: dict[str, str]) -> None:
        for row in store.read(sa.select(records).where(store.owns(records))):
            kind = _KINDS[row.shelf]
            read = json_of(kind).validate_json
            if (new := self._struck(row.value, read, digests)) and self._found("records"):
                Records(store, kind).remove(RECORD_KINDS[kind].key(read(row.value)))
                Records(store, kind).put(new)

    def _jobs(self, store: Store, digests: dict[str, str]) -> None:
        for row in store.read(sa.select(tables.jobs).where(store.owns(tables.jobs))):
            job = self._struck(row.value, partial(read_job, row.kind), digests)
            if isinstance(job, Look) and job.result:  # to be signed anew, like the failures
                job = replace(job, result=replace(job.result, masking=0))
            if job and self._found("records"):
                Jobs(store).remove(row.id)
                Jobs(store).put(job)

    def _setbacks(self, store: Store) -> None:
        for row in store.read(sa.select(tables.setbacks).where(store.owns(tables.setbacks))):
            if (new := self._struck(row.value, read_setback, {})) and self._found("records"):
                Setbacks(store).remove(row.about)
                Setbacks(store).put(new)

    def _suspect_changes(self, store: Store) -> None:
        log = tables.suspect_changes
        for row in store.read(sa.select(log).where(store.owns(log))):
            if (new := self._struck(row.value, CHANGES.validate_json, {})) and self._found("names"):
                value = CHANGES.dump_json(new).decode()
                store.write(log.update().where(log.c.number == row.number).values(value=value))

    def _struck(
        self, stored: str, read: Callable[[str], _Read], digests: dict[str, str]
    ) -> _Read | None:
        """What stored JSON holds once the value is struck. None if the value is not in it."""
        value = struck_json(stored, lambda text: digests.get(text) or self._strike(text))
        try:
            return None if value == stored else read(value)
        except ValidationError:
            raise BadInput(
                "that is a word which the ledger itself uses; it is not struck"
            ) from None

    def _failure(self, row: Row) -> None:
        texts = {name: row._mapping[name] for name in _TEXTS}
        after: dict[str, Any] = {name: text and self._strike(text) for name, text in texts.items()}
        if after == texts:
            return
        began = Runs(self._store).by_id([row.run])[row.run].ran_at
        self.since = min(self.since or began, began)
        if self._found("failures"):
            derived = signature_columns(Failure(**after))
            derived["function"] = without_parameters(after["test"])
            which = failures.c.number == row.number
            self._store.write(failures.update().where(which).values(after | derived))

    def _run(self, row: Row) -> None:
        if (facts := struck_json(row.facts, self._strike)) == row.facts:
            return
        # The others are the workflow's and git's own names, by which the run is found.
        struck = RUN_JSON.validate_json(facts)
        texts = {name: getattr(struck, name) for name in _RUN_TEXTS}
        with self._store.locked() as store:
            for run in Runs(store).by_id([row.id]).values():
                if (after := replace(run, **texts)) != run and self._found("runs"):
                    Runs(store).rewrite(after, variant=after.variant)

    def _renamed(self, store: Store, table: sa.Table) -> None:
        """Renames a table's tests. A row that later, masked uploads made under the name stays."""
        for row in store.read(sa.select(table).where(store.owns(table))):
            named = {"test": (test := self._strike(row.test))}
            if earlier := row._mapping.get("earlier"):
                named["earlier"] = struck_json(earlier, self._strike)
            if not named.items() <= row._asdict().items() and self._found("names"):
                which = (table.c.suite_key == row.suite) & (table.c.test_key == row.test)
                store.write(table.delete().where(store.owns(table), which))
                named |= {"test_key": test, "suite_key": row.suite}
                named |= {"function": without_parameters(test)} if "function" in table.c else {}
                named |= {"lane_key": row.lane} if "lane" in table.c else {}
                insert = insert_into(store.engine.name, table).on_conflict_do_nothing()
                store.write(insert, [row._asdict() | named])

    def _inventory(self, digest: str) -> None:
        lists = tables.inventories
        this = self._store.owns(lists) & (lists.c.digest == digest)
        try:
            tests = inventories.load(self._store, digest)
        except ValueError:  # compacted away meanwhile
            return
        if self._strike(joined := "\n".join(tests)) == joined or not self._found("inventories"):
            return
        with self._store.locked() as store:
            if (new := inventories.save(store, map(self._strike, tests))) != digest:
                for column in (runs.c.inventory, runs.c.skipped):
                    which = store.owns(runs) & (column == digest)
                    store.write(runs.update().where(which).values({column: new}))
                store.write(lists.delete().where(this))
