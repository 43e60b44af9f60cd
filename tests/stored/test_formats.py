"""Each numbered folder is what one release stored. None is ever edited or written again."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from flakewarden.bot.ledger import Ledger
from flakewarden.checks.attempts import read_bundle
from flakewarden.checks.gate.decisions import read_decisions
from flakewarden.checks.gate.leases import read_leases
from flakewarden.checks.gate.policy import read_policy
from flakewarden.checks.jobs.reproduce import Look
from flakewarden.handlers.ports.records import RECORD_KINDS
from tests.conftest import ROOT
from tests.stories.driver import OTHER, TEST

FIRST = Path(__file__).with_name("1")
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


def loaded(name, folder):
    with closing(sqlite3.connect(folder / name)) as database:
        database.executescript((FIRST / f"{name}.sql").read_text())
    return folder / name


@pytest.fixture
def repo_ledger(tmp_path):
    with closing(Ledger(f"sqlite:///{loaded('ledger', tmp_path)}")) as ledger:
        [repository] = ledger.repositories()
        assert len(ledger.tokens.of(repository.id)) == 1
        yield ledger.of(repository.id)


def test_runs_and_failures_are_whole(repo_ledger):
    assert len([repo_ledger.runs.results(run).inventory for run in repo_ledger.runs.where()]) == 10
    rows = {one.identity.test: one.rows for one in repo_ledger.failures.histories([])}
    assert {test: (row.location, len(row.passes)) for test, [row] in rows.items()} == {
        TEST: ("AssertionError in test_total", 1),
        OTHER: ("OSError in test_empty", 1),
    }
    [decision] = read_decisions((FIRST / "flake_decisions.json").read_bytes())
    assert decision.failures == (rows[OTHER][0].id,)


def test_every_record_is_read(repo_ledger):
    assert sum(len(repo_ledger.records(kind).all()) for kind in RECORD_KINDS) == 33


def test_the_accepted_attempt_still_verifies(repo_ledger):
    [look] = repo_ledger.jobs.ended(Look)
    [kept] = read_bundle(repo_ledger.attempt_files(look.result.digest)).attempts
    assert (look.result.accepted, kept.digest, kept.problems) == (True, look.result.digest, ())


def test_the_lease_and_the_policy_are_read():
    [lease] = read_leases((FIRST / "flake_leases.json").read_bytes())
    assert (lease.test_id, lease.expires_on) == (OTHER, date(2027, 1, 18))
    policy = read_policy((FIRST / "flakewarden.toml").read_bytes())
    assert (policy.lease_days, policy.blocking) == (14, "repo")


def test_a_waiting_job_of_each_kind_is_worked_off(tmp_path):
    with closing(sqlite3.connect(queue := loaded("queue", tmp_path))) as database:
        inputs = [json.loads(row[1]) for row in database.execute("SELECT * FROM workflow_input")]
    kinds = {json.loads(one["positionalArgs"][0])["kind"] for one in inputs}
    command = [sys.executable, "-c", WORK_OFF, f"sqlite:///{queue}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert len(kinds) == 13
    assert sorted(done.stdout.split()) == sorted(kinds), done.stderr
