"""The jobs that the App has handed to a repository's runner."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, cast

import sqlalchemy as sa
from pydantic import TypeAdapter

from flakewarden.bot.ledger.database import batches
from flakewarden.bot.ledger.histories import functions_of
from flakewarden.bot.ledger.records import json_of
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import job_tests, jobs
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.jobs.dispatch import OPEN_STATES
from flakewarden.checks.jobs.kinds import KINDS
from flakewarden.checks.jobs.model import Job, OfKind, Purpose
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.checks.jobs.screen import ScreenJob

_NAMES = {kind: name for name, kind in KINDS.items()}
_OURS = sa.select(jobs.c.kind, jobs.c.value).where(jobs.c.repository == sa.bindparam("owner"))
_SOME = _OURS.where(jobs.c.id.in_(sa.bindparam("ids", expanding=True)))
_TELLING = _OURS.where(jobs.c.telling == sa.true())
_OPEN = _OURS.where(jobs.c.state.in_(OPEN_STATES))


def _json_of(kind: str) -> TypeAdapter[Job]:
    model: type = KINDS[kind]
    return json_of(model)


def read_job(kind: str, value: str) -> Job:
    return _json_of(kind).validate_json(value)


class Jobs:
    """One repository's jobs, found by id, state, kind or test. Lists come oldest first."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, *ids: str) -> Job | None:
        return next(iter(self._read(_SOME, ids=ids)), None)

    def open(self) -> list[Job]:
        return self._read(_OPEN)

    def telling(self) -> list[Job]:
        return [*self._store.recall([jobs.name], _TELLING, partial(self._read, _TELLING))]

    def ended(
        self,
        kind: type[OfKind],
        *,
        purpose: Purpose | None = None,
        tests: Iterable[str] | None = None,
        newest: int | None = None,
    ) -> list[OfKind]:
        query = _OURS.where(jobs.c.kind == _NAMES[kind], jobs.c.state.not_in(OPEN_STATES))
        query = query.where(jobs.c.purpose == purpose) if purpose else query
        query = query.order_by(jobs.c.requested_at.desc()).limit(newest)
        if tests is None:
            asked = "ended", _NAMES[kind], purpose, newest
            found = self._store.recall([jobs.name], asked, partial(self._read, query))
        else:
            found = self._read(*self._by_test(query, tests))
        return cast(list[OfKind], found[-(newest or 0) :])

    def screenings(self, pull: int) -> list[ScreenJob]:
        query = _OURS.where(jobs.c.kind == _NAMES[ScreenJob], jobs.c.pull == pull)
        return cast(list[ScreenJob], self._read(query))

    def looks_at(self, tests: Iterable[str]) -> list[Look]:
        looks = _OURS.where(jobs.c.kind == _NAMES[Look])
        return cast(list[Look], self._read(*self._by_test(looks, tests)))

    def put(self, job: Job) -> None:
        id, kind = job.dispatch.id, job.task.kind
        row = {
            "kind": kind,
            "purpose": job.purpose,
            "state": job.dispatch.state,
            "pull": job.pull,
            "requested_at": int(job.dispatch.requested_at.timestamp()),
            "telling": job.is_telling,
            "value": _json_of(kind).dump_json(job).decode(),
        }
        with self._store.locked() as store:
            if not store.write(jobs.update().where(store.owns(jobs), jobs.c.id == id).values(row)):
                store.insert(jobs, [{"id": id, **row}])
                functions = {without_parameters(test) for _, test in job.task.tests}
                store.insert(job_tests, [{"job": id, "function": one} for one in functions])

    def change(self, id: str, edit: Callable[[Job], Job]) -> Job | None:
        with self._store.locked() as store:
            if job := Jobs(store).get(id):
                Jobs(store).put(job := edit(job))
            return job

    def remove(self, id: str) -> None:
        with self._store.locked() as store:
            store.write(job_tests.delete().where(store.owns(job_tests), job_tests.c.job == id))
            store.write(jobs.delete().where(store.owns(jobs), jobs.c.id == id))

    def _by_test(self, query: sa.Select[Any], tests: Iterable[str]) -> list[sa.Select[Any]]:
        ids = sa.select(job_tests.c.job).where(self._store.owns(job_tests))
        return [
            query.where(jobs.c.id.in_(ids.where(job_tests.c.function.in_(batch))))
            for batch in batches(sorted(functions_of(tests)))
        ]

    def _read(self, *queries: sa.Executable, **values: object) -> list[Job]:
        owner = self._store.repository
        rows = {
            tuple(row) for one in queries for row in self._store.read(one, owner=owner, **values)
        }
        return sorted((read_job(*row) for row in rows), key=lambda job: job.rank)
