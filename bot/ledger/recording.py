"""Storing a run, together with every pass and failure on its tree that it contradicts."""

import json
from collections.abc import Sequence, Set
from dataclasses import asdict, replace
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain
from typing import Any

import sqlalchemy as sa

from flakewarden.bot.ledger import inventories, tallies
from flakewarden.bot.ledger.database import Row, batches, insert_into
from flakewarden.bot.ledger.pairing import pair
from flakewarden.bot.ledger.runs import BY_ID, RUN_JSON, SUITES, Runs, part_of
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.tables import failures, last_failures, runs
from flakewarden.checks.identity.ids import without_parameters
from flakewarden.checks.intake.origins import Place
from flakewarden.checks.runs.history import Run
from flakewarden.checks.runs.upload import Failure, Upload
from flakewarden.checks.signatures import (
    MASKING,
    assertion_of,
    has_text,
    headline,
    sign,
    wording_of,
)

_PROPERTIES_KEPT = 10_000
_DIGEST_KEPT = 12
_REPORTS_KEPT = 20_000
# Each replay notes its report again, so one stays known for as long as a cache keeps serving it.
_RUNS_REMEMBERED = 500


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
        upload = _without_replays(store, upload)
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
            rows = list(map(row, indices))
            _note_last(store, run, store.insert_returning(failures, rows, "number", "test", "file"))
        tallies.count(store, run, upload)
        if confirmed:
            pair(store, run)
    return run, True


def move(store: Store, run: Run, place: Place) -> Run:
    """Moves a run from where it waited to its confirmed place, and pairs it there."""
    was_counted, was_in, run = not run.fork, part_of(run), replace(run, **vars(place))
    with store.locked() as store:
        if was_counted and run.fork:
            tallies.uncount(store, run)
        store.changes(was_in)
        Runs(store).rewrite(run, **_place_columns(run))
        store.write(failures.update().where(failures.c.run == run.id).values(open_in=run.lane))
        pair(store, run)
    return run


def conclude(store: Store, run: Run, *, forgiven: Set[str]) -> None:
    with store.locked() as store:
        Runs(store).rewrite(replace(run, whole=True, forgiven=bool(forgiven)))
        tallies.take_toll(store, run.suite, forgiven)


def _place_columns(run: Run) -> dict[str, str]:
    return {"head": run.origin.head, "tree": run.tree, "lane": run.lane}


def signature_columns(failure: Failure) -> dict[str, Any]:
    signature = sign(failure)
    return asdict(signature) | {
        "masking": MASKING,
        "wording": wording_of(failure, signature.digest),
        "assertion": assertion_of(failure),
        "headline": headline(failure),
        "has_text": has_text(failure),
    }


def _key(upload: Upload) -> str:
    """A digest that is the same for one run however it reaches us. Time and link play no part."""
    ci = upload.ci
    where = [upload.commit, upload.suite, upload.variant, upload.shard, ci.run, ci.attempt, ci.job]
    return sha256(json.dumps([*where, upload.exit_code, *upload.reports]).encode()).hexdigest()


def _without_replays(store: Store, upload: Upload) -> Upload:
    """The upload, with the passes of each report that an earlier run had as only listed."""
    if not upload.old_reports:
        return upload
    query = sa.select(runs.c.reports).where(store.owns(runs), runs.c.suite_key == upload.suite)
    rows = store.read(query.order_by(runs.c.id.desc()).limit(_RUNS_REMEMBERED))
    old = {report.digest[:_DIGEST_KEPT]: report.passed for report in upload.old_reports}
    known = {digest for row in rows for digest in (row.reports or "").split() if digest in old}
    replayed = {place for digest in known for place in old[digest]}
    replayed -= {place for digest in old.keys() - known for place in old[digest]}
    return replace(
        upload,
        passed=tuple(test for at, test in enumerate(upload.passed) if at not in replayed),
        listed=(*upload.listed, *(test for at, test in enumerate(upload.passed) if at in replayed)),
    )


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
        seconds=upload.seconds,
        exit_code=upload.exit_code,
        executed=len(executed),
        failed=len(upload.failures),
        listed=len(upload.listed),
        instance=upload.instance,
        whole=upload.whole,
        problems=upload.problems[:10],
        properties=upload.properties[:_PROPERTIES_KEPT],
        possible_retries=upload.possible_retries[:50],
        screening=upload.screening,
    )
    row = {
        "key": key,
        **_place_columns(run),
        "facts": RUN_JSON.dump_json(run).decode(),
        "suite": run.suite,
        "suite_key": run.suite,
        "variant": run.variant,
        "inventory": inventories.save(store, chain(executed, upload.skipped, upload.listed)),
        "skipped": inventories.save(store, {*upload.skipped, *upload.listed} - executed),
        "reports": " ".join(
            digest[:_DIGEST_KEPT] for digest in upload.reports[:_REPORTS_KEPT] if digest.isalnum()
        ),
    }
    if run.suite not in Runs(store).suites():
        store.changes(SUITES)
    [new] = store.insert_returning(runs, [row], "id", part=part_of(run))
    store.wrote(BY_ID, new.id, run := replace(run, id=new.id))
    return run


def _note_last(store: Store, run: Run, rows: Sequence[Row]) -> None:
    """Updates each failed test's latest failure, preferring one that names a file."""
    suite = {"repository": store.repository, "suite": run.suite, "suite_key": run.suite}
    filed: dict[str, dict[str, Any]] = {}
    unfiled: dict[str, dict[str, Any]] = {}
    for number, test, file in sorted(rows):
        named = {"function": without_parameters(test), "test": test, "test_key": test}
        (filed if file else unfiled)[test] = {"failure": number, **suite, **named}
    insert, key = insert_into(store.engine.name, last_failures), last_failures.primary_key
    newer = {"failure": insert.excluded.failure}
    store.write(insert.on_conflict_do_update(index_elements=key, set_=newer), [*filed.values()])
    store.write(insert.on_conflict_do_nothing(), [*unfiled.values()])
