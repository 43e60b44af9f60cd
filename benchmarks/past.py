"""A repository's past, written straight into a ledger on SQLite.

Each pull request takes four runs: one that breaks a random part of the suite, two that pass, and
one on the main branch once it has merged. So the suspects have their share of plain failures.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha1
from typing import Any

import sqlalchemy as sa

from benchmarks import shop
from flakewarden.bot.ledger import Ledger, tables
from flakewarden.bot.ledger.database import connect, transaction
from flakewarden.bot.ledger.runs import RUN_JSON
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Origin
from flakewarden.handlers.ports.records import PullState

RUNS_A_PULL = 4
FAILURES_A_RUN = 100  # on average
_FIRST_PULL = 1_000_000  # clear of the stand-in's numbers


def _object(*parts: object) -> str:
    return sha1(repr(parts).encode()).hexdigest()


def write_pulls(
    url: str, repository: int, tests: Sequence[str], runs: int, like: PullState
) -> None:
    """One run goes in as any does, and the others are copies of it."""
    ledger, engine, rng = Ledger(url), connect(url), random.Random(1)
    repo_ledger, broken = (
        ledger.of(repository),
        [shop.failure(test, "ImportError") for test in tests],
    )
    model = shop.upload(Origin(head=_object(), pull=_FIRST_PULL - 1), _object(), tests, broken)
    first, _ = repo_ledger.record(model, fork=False, now=datetime.now(UTC))
    repo_ledger.failures.close(first, tests, went_away=None)
    numbers = range(_FIRST_PULL, _FIRST_PULL + runs // RUNS_A_PULL)
    with transaction(engine) as connection:
        [run_row] = _rows(connection, tables.runs, "id")
        failure_rows = _rows(connection, tables.failures, "number")
        for number in numbers:
            for step in range(RUNS_A_PULL):
                run = _run(first, number, step)
                row = run_row | {"key": run.tree, "head": run.commit, "tree": run.tree}
                row |= {"lane": run.lane, "facts": RUN_JSON.dump_json(run).decode()}
                [id] = connection.execute(tables.runs.insert(), row).inserted_primary_key or ()
                if step == 0:
                    failed = rng.sample(failure_rows, RUNS_A_PULL * FAILURES_A_RUN)
                    ids = (f"{rng.getrandbits(48):012x}" for _ in failed)
                    _insert(connection, [row | {"run": id, "id": next(ids)} for row in failed])
    with repo_ledger.locked() as held:
        for number in numbers:
            pushes = [_run(first, number, step) for step in range(RUNS_A_PULL - 1)]
            held.hold(number, [id for run in pushes for id in (run.commit, run.tree)])
            pull = replace(like.pull, number=number, state="merged", head=pushes[-1].commit)
            held.records(PullState).put(replace(like, pull=pull))
    engine.dispose()
    ledger.close()


def write_flakes(
    url: str, repository: int, tests: Sequence[str], suspects: Sequence[str], rounds: range
) -> None:
    """In each round every suspect fails on the main branch and passes a retry, four to a run."""
    ledger = Ledger(url)
    with ledger.of(repository).locked() as repo_ledger:
        for round in rounds:
            for start in range(0, len(suspects), 4):
                origin = Origin(head=_object(round, start, "commit"), branch="main")
                failures = [shop.failure(test, retried=True) for test in suspects[start:][:4]]
                upload = shop.upload(origin, _object(round, start, "tree"), tests, failures)
                repo_ledger.record(upload, fork=False, now=datetime.now(UTC))
    ledger.close()


def size_of(url: str) -> str:
    engine = connect(url)
    with engine.connect() as connection:
        runs, failures = (
            connection.scalar(sa.select(sa.func.count()).select_from(table))
            for table in (tables.runs, tables.failures)
        )
    engine.dispose()
    return f"{runs:,} runs and {failures:,} failures"


def _run(like: Run, pull: int, step: int) -> Run:
    head = _object(pull, step, "commit")
    merged = step == RUNS_A_PULL - 1
    origin = Origin(head=head, branch="main") if merged else Origin(head=head, pull=pull)
    tree = _object(pull, step, "tree")
    return replace(like, commit=head, tree=tree, origin=origin, exit_code=int(step == 0))


def _rows(connection: sa.Connection, table: sa.Table, key: str) -> list[dict[str, Any]]:
    others = (column for column in table.columns if column.name != key)
    return [row._asdict() for row in connection.execute(sa.select(*others))]


def _insert(connection: sa.Connection, rows: list[dict[str, Any]]) -> None:
    """Past SQLAlchemy, which would take minutes over a million."""
    names, marks = ", ".join(rows[0]), ", ".join("?" * len(rows[0]))
    values = [tuple(row.values()) for row in rows]
    connection.exec_driver_sql(f"INSERT INTO failures ({names}) VALUES ({marks})", values)
