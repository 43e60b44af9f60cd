"""The ledger, on SQLite and on PostgreSQL."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from filelock import FileLock

from flakewarden.bot.ledger import Ledger, tables
from flakewarden.bot.ledger.database import connect, migrate, transaction
from flakewarden.checks.errors import BadInput
from flakewarden.checks.runs.history import Identity
from flakewarden.checks.runs.upload import Origin
from flakewarden.checks.signatures import MASKING
from flakewarden.handlers.ports.records import LeaseState
from tests.conftest import ROOT
from tests.operations.ledgers import SHOP, record
from tests.stories.driver import TEST, failure

# Random, so that PostgreSQL cannot squeeze it into an index row.
LONG = "".join(map(chr, Random(1).choices(range(0x20000, 0x2A000), k=20_000)))


@pytest.fixture
def url(store, tmp_path):
    return store.get("database_url", f"sqlite:///{tmp_path}/ledger.sqlite")


@pytest.fixture
def ledger(url):
    with closing(Ledger(url)) as opened:
        opened.remember(SHOP)
        yield opened


@pytest.fixture
def repo_ledger(ledger):
    return ledger.of(SHOP.id)


@pytest.fixture
def database(ledger, url):
    engine = connect(url)
    yield engine
    engine.dispose()


def test_the_migrations_give_exactly_the_tables(database):
    with database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []
        for table in tables.metadata.tables.values():  # which Alembic does not compare
            key = sa.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == [column.name for column in table.primary_key]


def test_a_newer_ledger_is_refused_and_left_alone(repo_ledger, database, url):
    run = record(repo_ledger, failure())
    with transaction(database) as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(BadInput, match="written by a newer Flakewarden"):
        Ledger(url)
    assert repo_ledger.failures.as_reported(run) == [failure()]


def test_nothing_is_migrated_under_a_running_server_of_an_older_release(url, tmp_path):
    older = connect(url)
    migrate(older, "0001")
    with older.connect() as session, FileLock(tmp_path / "serve.lock"):
        if older.name == "postgresql":
            session.exec_driver_sql(f"SELECT pg_advisory_lock({0x666C6B77}, 7)")
        with pytest.raises(BadInput, match="an older Flakewarden is running"):
            Ledger(url)
        assert not sa.inspect(older).has_table("jobs")
        if older.name == "postgresql":
            session.exec_driver_sql("SELECT pg_advisory_unlock_all()")
    Ledger(url).close()
    assert sa.inspect(older).has_table("jobs")
    older.dispose()


def test_replicas_that_start_together_migrate_once(postgres):
    url = postgres.database()
    code = (
        "import sys; from flakewarden.bot.ledger import Ledger; "
        "print(flush=True); input(); Ledger(sys.argv[1])"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    all_three = [
        subprocess.Popen([sys.executable, "-c", code, url], cwd=ROOT, **pipes) for _ in "abc"
    ]
    for process in all_three:
        process.stdout.readline()
    for process in all_three:
        process.stdin.write(b"\n")
        process.stdin.flush()
    assert [(one.communicate()[1], one.returncode) for one in all_three] == [(b"", 0)] * 3


def test_a_green_run_of_a_known_inventory_stores_one_small_row(repo_ledger, database):
    def stored():
        with database.connect() as connection:
            every = tables.metadata.sorted_tables
            rows = [row for table in every for row in connection.execute(table.select())]
        return len(rows), sum(len(str(value)) for row in rows for value in row)

    tests = [f"tests/test_{n // 50}.py::test_{n}" for n in range(20_000)]
    record(repo_ledger, passed=tests)
    rows, size = stored()

    run = record(repo_ledger, passed=reversed(tests), tree="b")

    assert stored()[0] == rows + 1
    assert stored()[1] - size < 1024
    assert repo_ledger.runs.results(run).inventory == set(tests)


def test_signatures_are_recomputed_when_the_masking_rises(repo_ledger, database, url):
    record(repo_ledger, failure(), failure(f"{TEST}[b]"))
    signed = repo_ledger.failures.histories([TEST])
    stale = tables.failures.update().values(digest="old", location="old", headline="old")
    with transaction(database) as connection:
        connection.execute(stale)
        older = tables.failures.update().where(tables.failures.c.test == TEST)
        connection.execute(older.values(masking=MASKING - 1))

    Ledger(url).close()

    older, current = repo_ledger.failures.histories([TEST])
    assert older == signed[0]
    assert current.rows[0].digest == "old"


@pytest.mark.parametrize("odd", ["a\0b \ufdd00 \ufdd0\0 '%s", LONG], ids=["nul", "long"])
def test_any_text_is_kept_as_it_came(ledger, repo_ledger, odd):
    tests = [f"{odd}1", f"{odd}2"]  # alike but for their ends
    failures = [replace(failure(said=odd), test=test, file=odd) for test in tests]
    where = {"suite": odd[:1000], "origin": Origin(head="a" * 40, branch=odd[:1000])}
    run = record(repo_ledger, *failures, **where)
    assert repo_ledger.failures.still_open(run.lane) == {run: set(tests)}
    passes = [record(repo_ledger, passed=tests, **where) for _ in range(2)]
    terms = [LeaseState(test_id=test) for test in tests]
    for term in terms * 2:
        repo_ledger.records(LeaseState).put(term)
    repo_ledger.keep_attempt("digest", dict.fromkeys(tests, b"\0"))

    assert repo_ledger.failures.as_reported(run) == failures
    assert [
        (one.identity, one.runs, one.failed, [row.passes for row in one.rows])
        for one in repo_ledger.failures.histories([])
    ] == [(Identity(odd[:1000], test), 3, 1, [(passes[0],)]) for test in tests]
    assert repo_ledger.runs.suites() == [odd[:1000]]
    assert [repo_ledger.records(LeaseState).get(test) for test in tests] == terms
    assert repo_ledger.attempt_files("digest") == dict.fromkeys(tests, b"\0")
    assert ledger.named(odd) is None


def test_writers_at_once_lose_no_update(ledger, repo_ledger):
    shelf = repo_ledger.records(LeaseState)
    shelf.put(LeaseState(test_id=TEST))

    def write(number):
        ledger.remember(replace(SHOP, id=2, name="team/new"))
        shelf.change(TEST, lambda term: replace(term, round=term.round + 1))
        ci = {"ci": replace(record(repo_ledger).ci, run="one"), "reports": ("same",)}
        return record(repo_ledger, failure(), **ci).id

    with ThreadPoolExecutor(6) as writers:
        assert len(set(writers.map(write, range(12)))) == 1
    assert shelf.get(TEST).round == 12


def test_a_transaction_that_fails_leaves_nothing(repo_ledger):
    def fail_half_way():
        with repo_ledger.locked() as locked:
            record(locked, failure())
            raise KeyError

    with pytest.raises(KeyError):
        fail_half_way()
    assert repo_ledger.runs.where() == []


@pytest.mark.parametrize("given", ["mysql://ada:sesame@127.0.0.1/x", "sesame", "sqlite://"])
def test_an_address_of_another_kind_is_refused_unquoted(given):
    with pytest.raises(BadInput, match="should read postgresql://USER") as refusal:
        Ledger(given)
    assert "sesame" not in str(refusal.value)


def test_a_missing_database_is_named_without_its_password(postgres):
    given = postgres.database().replace("ada@", "ada:sesame@") + "x"
    with pytest.raises(BadInput, match=r"cannot open the ledger at .* does not exist") as refusal:
        Ledger(given)
    assert "sesame" not in str(refusal.value)
