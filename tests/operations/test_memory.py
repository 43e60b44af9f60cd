"""What a server remembers of the ledger is what a new one would read, whoever wrote last."""

from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
import sqlalchemy as sa

from flakewarden.bot.demo.stage import START
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.ledger.repo_ledger import RepoLedger
from flakewarden.bot.ledger.store import Store
from flakewarden.bot.ledger.striking import Striking
from flakewarden.checks.intake.origins import Place
from flakewarden.checks.redaction import Redactor
from flakewarden.checks.runs.upload import Origin
from flakewarden.handlers.ports.history_filter import HistoryFilter
from flakewarden.handlers.ports.ledger import Urgency
from flakewarden.handlers.ports.records import LeaseState
from tests.operations.ledgers import SHOP, record
from tests.stories.driver import failure

SECRET = "hunter2hunter2"
TESTS = ["t.py::test_a", "t.py::test_b[1]", "t.py::test_b[2]", f"t.py::test_{SECRET}"]
WANTED = HistoryFilter(
    commit="a" * 40, pull=1, branch="main", also=TESTS[:1], is_moved=lambda _: False
)


@pytest.fixture
def servers(store, tmp_path):
    url = store.get("database_url", f"sqlite:///{tmp_path}/ledger.sqlite")
    with closing(Ledger(url)) as one, closing(Ledger(url)) as other:
        one.remember(SHOP)
        yield one, other


def begin(server):
    """As an event or a request does."""
    return server.of(server.repository(SHOP.id).id)


def everything(ledger):
    runs = [run for tree in "abcd" for run in ledger.runs.on(tree * 40)]
    histories = [ledger.failures.histories(names, WANTED) for names in ([], TESTS[1:2])]
    rows = [row for some in histories for history in some for row in history.rows]
    leases = ledger.records(LeaseState)
    return [
        histories,
        [vars(run) for row in rows for run in (row.run, *row.passes)],
        [(vars(run), vars(ledger.runs.get(run.id)), ledger.runs.results(run)) for run in runs],
        [ledger.runs.latest_whole(suite, "main") for suite in ledger.runs.suites()],
        ledger.holders([tree * 40 for tree in "abcd"]),
        (leases.all(), leases.some(TESTS), leases.all("1"), leases.first()),
        [ledger.due_checks.next(START + timedelta(hours=hours)) for hours in (1, 2, 0)],
    ]


def origin(rng, tree):
    where = {"branch": "main"} if rng.random() < 0.5 else {"pull": rng.choice([1, 2])}
    return Origin(head=tree * 40, **where)


def write_something(ledger, rng, runs):
    tree, test = rng.choice("abcd"), rng.choice(TESTS)
    run = runs and ledger.runs.get(rng.choice(runs))
    match rng.randrange(10) if run else 0:
        case 0 | 1 | 2:
            failed = rng.sample(TESTS, rng.randrange(3))
            passed, suite = set(TESTS) - set(failed), rng.choice(["tests"] * 9 + ["slow"])
            fields = {"tree": tree, "origin": origin(rng, tree), "suite": suite, "whole": False}
            runs.append(record(ledger, *map(failure, failed), passed=passed, **fields).id)
        case 3:
            ledger.conclude(run, forgiven=set(rng.sample(TESTS, rng.randrange(2))))
        case 4:
            ledger.move(run, Place(commit=tree * 40, tree=tree * 40, origin=origin(rng, tree)))
        case 5:
            later = ledger.runs.get(runs[-1])
            ledger.failures.close(run, TESTS, went_away=later, base=tree * 40)
        case 6:
            ledger.hold(rng.choice([1, 2]), [tree * 40])
        case 7:
            ledger.records(LeaseState).put(LeaseState(test_id=test, issue=rng.randrange(3)))
        case 8:
            ledger.records(LeaseState).remove(test)
            ledger.due_checks.remove(tree)
        case 9:
            at = START + timedelta(hours=rng.randrange(3))
            ledger.due_checks.add([tree], at, rng.choice(list(Urgency)))


@pytest.mark.parametrize("share_of_the_other", [0, 0.3])
def test_it_is_never_stale(servers, share_of_the_other):
    ours, other = servers
    rng, runs = Random(share_of_the_other), []
    for step in range(50):
        write_something(begin(other if rng.random() < share_of_the_other else ours), rng, runs)
        if step == 40:
            Striking(Store(other.engine, SHOP.id), Redactor([SECRET]).strike, dry=False).run()
            assert SECRET not in repr(everything(begin(ours))[:5])
        assert everything(begin(ours)) == everything(RepoLedger(Store(ours.engine, SHOP.id))), step


def test_a_second_judgement_asks_only_what_has_changed(servers):
    ledger, statements = begin(servers[0]), []
    record(ledger, *(replace(failure(test), retried=True) for test in TESTS), passed=TESTS)
    before = ledger.failures.histories([], WANTED)
    record(begin(servers[1]), failure(TESTS[0]), tree="b")
    after = begin(servers[0]).failures.histories([], WANTED)
    kept = [old.rows is new.rows for old, new in zip(before, after, strict=True)]
    assert kept == [False, True, True, True]

    sa.event.listen(
        servers[0].engine, "before_cursor_execute", lambda *said: statements.append(said)
    )
    assert (ledger.failures.histories([], WANTED), len(statements)) == (after, 1)


def test_a_change_that_is_rolled_back_is_not_remembered(servers):
    ledger, other = map(begin, servers)

    def fail_half_way():
        with ledger.locked() as held:
            held.records(LeaseState).put(LeaseState(test_id="a", issue=1))
            assert ledger.records(LeaseState).get("a") is None
            raise OSError("the disk is full")

    with pytest.raises(OSError, match="full"):
        fail_half_way()
    assert begin(servers[0]).records(LeaseState).get("a") is None
    other.records(LeaseState).put(theirs := LeaseState(test_id="a", issue=2))  # the same revision
    assert begin(servers[0]).records(LeaseState).get("a") == theirs


def test_a_locked_change_sees_what_another_server_wrote_in_between(servers):
    ours, theirs = (begin(server).records(LeaseState) for server in servers)
    ours.put(LeaseState(test_id="a"))
    theirs.put(LeaseState(test_id="a", issue=7))
    changed = ours.change("a", lambda state: replace(state, live=True))
    assert changed == LeaseState(test_id="a", issue=7, live=True)
