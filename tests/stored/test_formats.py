"""Each numbered folder is what one format stored. None is ever edited or written again."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from flakewarden.bot.ledger import Ledger
from flakewarden.bot.ledger.database import connect, migrate
from flakewarden.bot.ledger.export import export
from flakewarden.bot.queue import Queue
from flakewarden.checks.attempts import read_bundle
from flakewarden.checks.gate.decisions import read_decisions
from flakewarden.checks.gate.leases import read_leases
from flakewarden.checks.gate.policy import read_policy
from flakewarden.checks.jobs.fix import FixJob
from flakewarden.checks.jobs.kinds import KINDS
from flakewarden.checks.jobs.measure import MeasureJob
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.handlers.ports.history_filter import HistoryFilter
from flakewarden.handlers.ports.records import RECORD_KINDS, Head, OpenRepair
from tests.postgres import running_postgres
from tests.stories.driver import OTHER, TEST

FIRST, SECOND, THIRD, FOURTH, FIFTH, SIXTH, SEVENTH = map(Path(__file__).with_name, "1234567")
# In a process of its own, since a process has one engine.
WORK_OFF = """
import sys
from flakewarden.bot.queue import Engine
from flakewarden.bot.ledger.database import connect

queue, kinds = connect(sys.argv[1], queue=True), []
note = lambda event: kinds.append(event.kind) or ()
with Engine(queue, handle=note, due=list, repair=list, timer=None) as engine:
    engine.drain()
print(*kinds)
"""


@pytest.fixture(params=[FIRST, SECOND, THIRD], ids=lambda folder: folder.name)
def stored(request):
    return request.param


def loaded(dump, folder):
    with closing(sqlite3.connect(folder / dump.stem)) as database:
        database.executescript(dump.read_text())
    return folder / dump.stem


def worked_off(url):
    """The kinds of the events that an engine finds in the queue."""
    command = [sys.executable, "-c", WORK_OFF, url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return sorted(done.stdout.split())


def rows_of(dump, query):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(dump.read_text())
        return database.execute(query).fetchall()


@pytest.fixture
def ledger(stored, tmp_path):
    with closing(Ledger(f"sqlite:///{loaded(stored / 'ledger.sql', tmp_path)}")) as ledger:
        [repository] = ledger.repositories()
        assert len(ledger.tokens.of(repository.id)) == 1
        yield ledger.of(repository.id)


def test_runs_and_failures_are_whole(stored, ledger):
    inventories = [ledger.runs.results(run).inventory for run in ledger.runs.where()]
    assert [(len(inventories),)] == rows_of(stored / "ledger.sql", "SELECT count(*) FROM runs")
    rows = {one.identity.test: row for one in ledger.failures.histories([]) for row in one.rows}
    assert [(rows[test].location, len(rows[test].passes)) for test in (TEST, OTHER)] == [
        ("AssertionError in test_total", 1),
        ("OSError in test_empty", 1),
    ]
    [decision] = read_decisions((stored / "flake_decisions.json").read_bytes())
    assert decision.failures == (rows[decision.test_id].id,)


def test_every_record_and_job_is_read(stored, ledger):
    records = sum(len(ledger.records(kind).all()) for kind in RECORD_KINDS)
    jobs = [
        *ledger.jobs.open(),
        *(job for kind in KINDS.values() for job in ledger.jobs.ended(kind)),
    ]
    every_kind = "diagnose measure measure replay reproduce reproduce suite"
    kinds = "measure reproduce" if stored == FIRST else every_kind
    assert records == (33 if stored == FIRST else 24)
    assert sorted(job.task.kind for job in jobs) == kinds.split()
    assert {job.dispatch for job in ledger.jobs.telling()} == {
        job.dispatch for job in jobs if job.is_telling
    }


def test_a_measurement_is_found_by_its_test(stored, ledger):
    test, failed = (TEST, (3, 5)) if stored == FIRST else (OTHER, (1, 3))
    [job] = ledger.jobs.ended(MeasureJob, tests=[test])
    [(identity, found)] = job.measured()
    assert (identity.test, (found.alone.failed, found.in_suite.failed)) == (test, failed)


def test_the_accepted_attempt_still_verifies(ledger):
    [look] = ledger.jobs.ended(Look, tests=[TEST])
    files = ledger.attempt_files(look.result.digest)
    [kept] = read_bundle(files).attempts
    assert (look.number, kept.digest, kept.problems) == (1, look.result.digest, ())
    assert look.reported(kept.digest, files, read_policy(None)).result.accepted


def test_the_lease_and_the_policy_are_read(stored):
    [lease] = read_leases((stored / "flake_leases.json").read_bytes())
    assert (lease.test_id, lease.expires_on) == (OTHER, date(2027, 1, 18))
    policy = read_policy((stored / "flakewarden.toml").read_bytes())
    assert (policy.lease_days, policy.blocking) == (14, "repo")


def test_a_waiting_event_of_each_kind_is_worked_off(stored, tmp_path):
    inputs = rows_of(stored / "queue.sql", "SELECT inputs FROM workflow_input")
    kinds = {json.loads(json.loads(one)["positionalArgs"][0])["kind"] for (one,) in inputs}
    url = f"sqlite:///{loaded(stored / 'queue.sql', tmp_path)}"
    assert len(kinds) == 13
    assert worked_off(url) == sorted(kinds)


def test_format_8_keeps_deliveries_that_wait_failed_or_were_interrupted(tmp_path):
    url = f"sqlite:///{loaded(Path(__file__).with_name('8') / 'queue.sql', tmp_path)}"
    assert worked_off(url) == ["comment", "installation", "pull", "workflow"]
    queue = Queue(database := connect(url, queue=True))
    [failed], ended = queue.failed(), queue.known(["delivery issue"])
    database.dispose()
    assert (failed.key, failed.error[-3:], ended) == ("delivery push", "502", {"delivery issue"})


@pytest.mark.parametrize("stored", [SECOND, THIRD], ids=["2", "3"])
def test_the_suspects_states_are_read(ledger):
    states = {
        test: one.state for (_, test), one in ledger.suspects.standings("branch main").items()
    }
    assert (states[TEST], states[OTHER]) == ("explained", "owned")
    own = [one for one in ledger.suspects.changes().values() if one.identity.test == TEST]
    assert [one.after.state for one in own] == ["red", "explained"]


def test_format_5_keeps_what_waits_what_was_skipped_and_which_logs_were_read(tmp_path):
    with closing(Ledger(f"sqlite:///{loaded(FIFTH / 'ledger.sql', tmp_path)}")) as opened:
        ledger = opened.of(opened.repositories()[0].id)
        waiting = opened.setbacks.events_due(datetime(2027, 1, 5, tzinfo=UTC))
        heads = ledger.records(Head).all()
        records = sum(len(ledger.records(kind).all()) for kind in RECORD_KINDS)
    assert waiting[-1].kind == "pull"
    assert "skipped" in {job.fate for head in heads for one in head.attendance for job in one.jobs}
    assert [one.run.attempt for head in heads for one in head.collected if one.jobs_read] == [1]
    assert [(records,)] == rows_of(FIFTH / "ledger.sql", "SELECT count(*) FROM records")


def test_format_6_keeps_culprits_and_a_repair_that_waits_for_its_look(tmp_path):
    with closing(Ledger(f"sqlite:///{loaded(SIXTH / 'ledger.sql', tmp_path)}")) as opened:
        ledger = opened.of(opened.repositories()[0].id)
        [repair], jobs = ledger.records(OpenRepair).all(), ledger.jobs.telling()
        done, waiting = ledger.jobs.ended(FixJob)
        look = ledger.jobs.get(repair.look)
    assert [job.diagnosis.culprits[0].line for job in jobs if job.diagnosis] == [2, 2, 2]
    assert (jobs[0].purpose, done.done, waiting.dispatch.id) == ("suspect", True, repair.job)
    assert "sum([*prices])" in waiting.result.repair.patch.files["cart.py"]
    assert (look.task.fix, look.dispatch.is_open) == (repair.commit, True)


@pytest.fixture(params=["sqlite", "postgresql"])
def first_ledger(request, tmp_path):
    """The URL of format 1's ledger, which no later release has opened yet."""
    url = f"sqlite:///{loaded(FIRST / 'ledger.sql', tmp_path)}"
    if request.param == "sqlite":
        yield url
        return
    with running_postgres() as server:
        source, target, tables = connect(url), connect(url := server.database()), sa.MetaData()
        migrate(target, "0001")
        tables.reflect(target, only=lambda name, _: name != "alembic_version")
        with source.connect() as reading, target.connect() as writing:
            for table in tables.sorted_tables:
                for row in reading.execute(table.select()).mappings():
                    writing.execute(table.insert(), row)
        source.dispose()
        target.dispose()
        yield url


def test_the_export_has_all_that_format_1_held_of_a_look_and_a_survey(first_ledger):
    Ledger(first_ledger).close()
    exported = {(row.get("shelf"), row.get("key")): row for row in export(first_ledger)}
    query = "SELECT shelf, key, tag, value FROM records WHERE shelf IN ('looks', 'surveys')"
    look, survey = sorted(rows_of(FIRST / "ledger.sql", query))
    for shelf, key, tag, value in look, survey:
        row = exported[shelf, key]
        assert (row["kind"], row["tag"]) == ("record", tag)
        assert json.loads(value).items() <= row["value"].items()


@pytest.mark.parametrize(
    ("case", "test"),
    [("x/shop::TestTable/slow", "x/shop::TestTable"), ("C::adds(int)[2]", "C::adds")],
)
def test_a_subtest_of_format_1_is_found_by_its_own_name_and_its_tests(case, test, tmp_path):
    """That format took such a name for a test of its own."""
    dump = tmp_path / "old.sql"
    dump.write_text((FIRST / "ledger.sql").read_text().replace(TEST, case))
    with closing(Ledger(f"sqlite:///{loaded(dump, tmp_path)}")) as opened:
        ledger = opened.of(opened.repositories()[0].id)
        for name in (case, test):
            [history] = [one for one in ledger.failures.histories([name]) if one.answers_to(name)]
            assert (history.identity.test, len(history.rows[0].passes)) == (case, 1)
            assert len(ledger.jobs.ended(Look, tests=[name])) == 1


def test_format_7_keeps_tolls_owners_names_and_notices_under_way(tmp_path):
    with closing(Ledger(f"sqlite:///{loaded(SEVENTH / 'ledger.sql', tmp_path)}")) as opened:
        [(repository, notice)] = opened.notices()
        ledger, [listed] = opened.of(repository.id), opened.suspects_of([repository.id])
        assert opened.once_named(repository.name.replace("store", "shop")) == repository
        counts = {kind.__name__: len(ledger.records(kind).all()) for kind in RECORD_KINDS}
    assert (listed.standing.code_owners, listed.toll.seconds_lost) == (("@reviewer",), 90)
    assert ([one.test for one in notice.entries], len(notice.deliveries)) == ([TEST], 1)
    assert [counts[kind] for kind in ("News", "NoticePost", "RedIssue", "Told")] == [1, 1, 1, 1]
    assert [(sum(counts.values()),)] == rows_of(
        SEVENTH / "ledger.sql", "SELECT count(*) FROM records"
    )


def test_format_8_keeps_failures_from_before_revisions_and_after(tmp_path):
    dump = FIRST.with_name("8") / "ledger.sql"
    wanted = HistoryFilter(commit="", pull=None, also=(), is_moved=lambda _: False)
    with closing(Ledger(f"sqlite:///{loaded(dump, tmp_path)}")) as opened:
        histories = opened.of(opened.repositories()[0].id).failures.histories([], wanted)
    assert rows_of(dump, "SELECT test, revision FROM failures") == [(TEST, None), (OTHER, 1)]
    assert {one.identity.test: len(one.rows[0].passes) for one in histories} == {TEST: 1, OTHER: 1}


def test_an_older_ledger_gets_its_tolls(ledger):
    rates = {one.identity.test: one.failed for one in ledger.failures.histories([])}
    assert (rates[TEST], rates[OTHER]) == (1, 1)
