"""Storing a run, together with every pass and failure on its tree that it contradicts."""

import json
from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain
from typing import Any

import sqlalchemy as sa

from flakewarden.bot.ledger import inventories, tallies
from flakewarden.bot.ledger.database import Store, batches, insert_into
from flakewarden.bot.ledger.runs import RUN_JSON, Runs
from flakewarden.bot.ledger.tables import failures, last_failures, passes, runs
from flakewarden.checks.identity.names import without_parameters
from flakewarden.checks.intake.origins import Place
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Failure, Upload
from flakewarden.checks.signatures import MASKING, has_text, headline, sign

_PROPERTIES_KEPT = 10_000


def record(
    store: Store, upload: Upload, place: Place, *, now: datetime, confirmed: bool
) -> tuple[Run, bool]:
    """Stores an upload once, and returns its run and whether that is new.

    A run whose place is not confirmed is paired with the others on its tree only when it is moved.
    """
    key, ambiguous = _key(upload), set(upload.ambiguous)
    signed = [signature_columns(failure) for failure in upload.failures]
    with store.locked() as store:
        if known := Runs(store).where(runs.c.key == key):
            return known[0], False
        run = _insert_run(store, upload, place, key, now)
        properties = {without_parameters(one.test) for one in run.properties}

        def row(index: int) -> dict[str, Any]:
            failure = upload.failures[index]
            function = without_parameters(failure.test)
            return (
                vars(failure)
                | signed[index]
                | {
                    "run": run.id,
                    "id": sha256(f"{key} {index}".encode()).hexdigest()[:12],
                    "function": function,
                    "telling": function in properties,
                    "ambiguous": failure.test in ambiguous,
                    "open_in": run.lane,
                }
            )

        for indices in batches(range(len(signed))):
            store.insert(failures, list(map(row, indices)))
        if signed:
            _note_last(store, run)
        tallies.count(store, run, upload)
        if confirmed:
            tallies.begin(store, run.suite, _pair(store, run))
    return run, True


def move(store: Store, run: Run, place: Place) -> Run:
    """Moves a run from where it waited to its confirmed place, and pairs it there."""
    run = replace(run, **vars(place))
    with store.locked() as store:
        store.write(runs.update().where(runs.c.id == run.id).values(_place_columns(run)))
        store.write(failures.update().where(failures.c.run == run.id).values(open_in=run.lane))
        tallies.begin(store, run.suite, _pair(store, run))
    return run


def _place_columns(run: Run) -> dict[str, str]:
    facts = RUN_JSON.dump_json(run).decode()
    return {"head": run.origin.head, "tree": run.tree, "lane": run.lane, "facts": facts}


def signature_columns(failure: Failure) -> dict[str, Any]:
    derived = {"masking": MASKING, "headline": headline(failure), "has_text": has_text(failure)}
    return asdict(sign(failure)) | derived


def _key(upload: Upload) -> str:
    """A digest that is the same for one run however it reaches us. Time and link play no part."""
    ci = upload.ci
    where = [upload.commit, upload.suite, upload.variant, upload.shard, ci.run, ci.attempt, ci.job]
    return sha256(json.dumps([*where, upload.exit_code, *upload.reports]).encode()).hexdigest()


def _insert_run(store: Store, upload: Upload, place: Place, key: str, now: datetime) -> Run:
    executed = {*upload.passed, *(failure.test for failure in upload.failures)}
    run = Run(
        id=0,
        **vars(place),
        suite=upload.suite,
        variant=upload.variant,
        shard=upload.shard,
        ci=upload.ci,
        ran_at=datetime.fromtimestamp(min(upload.ran_at, int(now.timestamp())), UTC),
        exit_code=upload.exit_code,
        executed=len(executed),
        problems=upload.problems[:10],
        properties=upload.properties[:_PROPERTIES_KEPT],
        possible_retries=upload.possible_retries[:50],
    )
    row = {
        "key": key,
        **_place_columns(run),
        "suite": run.suite,
        "suite_key": run.suite,
        "variant": run.variant,
        "inventory": inventories.save(store, chain(executed, upload.skipped)),
        "skipped": inventories.save(store, set(upload.skipped) - executed),
    }
    [new] = store.read(
        runs.insert().values(repository=store.repository, **row).returning(runs.c.id)
    )
    return replace(run, id=new.id)


def _note_last(store: Store, run: Run) -> None:
    """Updates each failed test's latest failure, preferring one that names a file."""
    columns = failures.c["number", "test", "file"]
    rows = store.read(sa.select(*columns).where(failures.c.run == run.id).order_by("number"))
    suite = {"repository": store.repository, "suite": run.suite, "suite_key": run.suite}
    filed: dict[str, dict[str, Any]] = {}
    unfiled: dict[str, dict[str, Any]] = {}
    for number, test, file in rows:
        named = {"function": without_parameters(test), "test": test, "test_key": test}
        (filed if file else unfiled)[test] = {"failure": number, **suite, **named}
    insert, key = insert_into(store.engine, last_failures), last_failures.primary_key
    newer = {"failure": insert.excluded.failure}
    store.write(insert.on_conflict_do_update(index_elements=key, set_=newer), [*filed.values()])
    store.write(insert.on_conflict_do_nothing(), [*unfiled.values()])


def _pair(store: Store, run: Run) -> set[str]:
    """Notes each failure and pass of one test on this tree, and returns those tests."""
    cell = [runs.c.tree == run.tree, runs.c.suite == run.suite, runs.c.variant == run.variant]
    ours = sa.select(runs.c.id).where(store.owns(runs), *cell)
    columns = failures.c["number", "run", "test", "retried"]
    rows = store.read(sa.select(*columns).where(failures.c.run.in_(ours)))
    if not rows:
        return set()
    siblings = Runs(store).where(*cell)
    results = Runs(store).results_of(siblings)
    pairs = {
        (row.number, _source(other)): (row, other)
        for row in rows
        for other in (reversed(siblings) if row.run == run.id else [run])
        if results[other.id].passed(row.test) or (row.retried and row.run == other.id)
    }
    for known in _known_passes(store, (number for number, _ in pairs)):
        pairs.pop(known, None)
    store.write(
        passes.insert(),
        [
            {"failure": number, "source": source, "run": other.id}
            for (number, source), (_, other) in pairs.items()
        ],
    )
    for batch in batches([number for number, _ in pairs]):
        store.write(failures.update().where(failures.c.number.in_(batch)).values(telling=True))
    settled = [row.number for row, other in pairs.values() if not other.fork or other.id == row.run]
    for batch in batches(settled):
        store.write(failures.update().where(failures.c.number.in_(batch)).values(open_in=None))
    return {row.test for row, _ in pairs.values()}


def _source(run: Run) -> str:
    """A digest of where a pass came from. Two from one source have one scope, so one is enough."""
    return sha256(f"{run.lane} {run.origin.head}".encode()).hexdigest()[:32]


def _known_passes(store: Store, numbers: Iterable[int]) -> list[tuple[int, str]]:
    return [
        (row.failure, row.source)
        for batch in batches(sorted(set(numbers)))
        for row in store.read(sa.select(passes).where(passes.c.failure.in_(batch)))
    ]
