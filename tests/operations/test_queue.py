"""The stored queue: the order of its events, the timer's share, and the cost of finished ones."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Queue, create_queue
from flakewarden.bot.queue.stored import EVENTS, FINISHED_KEPT, Past
from flakewarden.handlers.ports.events import ChecksDue, Commented, IssueChanged, TimePassed
from tests.conftest import ROOT

SHOP = {"repository": 1, "installation": 7}
TIME, OTHER_TIME = TimePassed(**SHOP), TimePassed(repository=2, installation=7)
# In a process of its own, since a process has one engine.
WORK = """
import os, sys
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Engine
from flakewarden.bot.queue.stored import EVENTS, SET_ASIDE
from flakewarden.bot.queue.running import EventFailed

def handle(event):
    print(EVENTS.dump_json(event).decode(), flush=True)
    number = getattr(event, "number", None)
    if f"die at {number}" in sys.argv:
        os.kill(os.getpid(), 9)
    if "fail" in sys.argv or f"fail at {number}" in sys.argv:
        raise OSError("no luck, hunter2")
    if "set aside" in sys.argv:
        raise EventFailed(SET_ASIDE)
    return ()

database = connect(sys.argv[1], queue=True)
with Engine(database, handle=handle, due=list, repair=list, timer=None) as engine:
    engine.sweep(patient=False)
    engine.drain()
"""


@contextmanager
def created(url):
    create_queue(database := connect(url, queue=True))
    try:
        yield database
    finally:
        database.dispose()


@pytest.fixture
def url(store, tmp_path):
    return store.get("database_url", f"sqlite:///{tmp_path}/queue.sqlite")


@pytest.fixture
def queue(url):
    with created(url) as database:
        yield Queue(database)


def work(url, *how, status=0):
    """Retries what has failed, works the queue off, and returns the events as they ran."""
    command = [sys.executable, "-c", WORK, url, *how]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return [EVENTS.validate_json(line) for line in done.stdout.splitlines()]


def test_what_the_app_asks_of_itself_runs_in_order_after_the_burst_and_after_a_retry(queue, url):
    own = [ChecksDue(**SHOP), *(IssueChanged(**SHOP, number=number) for number in range(5))]
    delivered = IssueChanged(**SHOP, number=99)
    for event in own:
        queue.add(event)
    queue.add(delivered, "zzz")  # neither its time nor its key would put it first
    queue.add(delivered, "zzz")

    assert work(url, "fail") == [delivered, *own]
    assert work(url) == [delivered, *own]
    assert queue.failed() == []


def deliver(queue, *numbers):
    """Stores deliveries as a server does that dies before it has queued their turn."""
    events = [IssueChanged(**SHOP, number=number) for number in numbers]
    queue.add_delivered((event, f"delivery {event.number}") for event in events)
    return events


def test_deliveries_run_once_and_in_order_and_one_that_fails_waits_alone(queue, url):
    queue.add(own := ChecksDue(**SHOP))
    first = deliver(queue, 3, 2, 1, 2)[:3]
    assert (queue.census().waiting, len(queue.unfinished())) == (4, 4)
    queue.add_turns(["1"])

    assert work(url, "fail at 2") == [*first, own]
    [failed] = queue.failed()
    assert (failed.key, failed.error) == ("delivery 2", "OSError: no luck, hunter2")
    assert queue.unfinished() == [failed.event]

    again = deliver(queue, 1, 2, 3, 4)
    assert sorted(work(url), key=lambda event: event.number) == [again[1], again[3]]
    keys = [f"delivery {number}" for number in range(7)]
    deliver(queue, 5)
    assert queue.known(keys) == {*keys[1:6]}
    queue.sweep(datetime.now(UTC) + FINISHED_KEPT + timedelta(minutes=1))
    assert queue.known(keys) == {"delivery 5"}


def test_more_deliveries_than_one_statement_takes_are_stored_and_ended(queue):
    events = deliver(queue, *range(100))
    assert [EVENTS.validate_json(one) for one in queue.unfinished()] == events
    queue.end_turn(queue.deliveries.first("1", 99), {})
    assert [EVENTS.validate_json(one) for one in queue.unfinished()] == events[99:]


def test_the_deliveries_of_an_interrupted_turn_go_on_singly(queue, url):
    events = deliver(queue, 1, 2, 3)
    assert work(url, "die at 2", status=-signal.SIGKILL) == events[:2]
    assert (queue.census().running, queue.census().waiting) == (1, 2)
    if "sqlite" in url:  # on PostgreSQL the next replica takes ten seconds to take over
        assert work(url) == events
        assert queue.starts("delivery 2") == (1, Past(starts=1))


def test_strike_reaches_a_delivery_that_waits_and_an_error_that_is_being_handed_over(queue):
    fields = {"number": 1, "on_pull": False, "comment": 1, "login": "ann", "bot": False}
    comment = Commented(**SHOP, **fields, body="/flake hunter2", at=datetime.now(UTC))
    deliver(queue, 1)
    queue.end_turn(queue.deliveries.first("1", 1), {"delivery 1": Past(error="no hunter2")})
    queue.add_delivered([(comment, "delivery 2")])

    def strike(text):
        return text.replace("hunter2", "*")

    assert [queue.strike(strike, dry=dry) for dry in (True, False, False)] == [2, 2, 0]
    assert EVENTS.validate_json(queue.unfinished()[0]).body == "/flake *"
    assert queue.starts("delivery 1")[1].error == "no *"


def test_a_key_that_was_stored_as_a_workflow_is_not_delivered_again(url):
    with created(url) as database:
        (queue := Queue(database)).add(TIME, "delivery 1")
        with database.begin() as connection:
            connection.exec_driver_sql("DROP TABLE deliveries")
        queue.deliveries.create()
        deliver(queue, 1, 2)
        assert [one.key for one in queue.deliveries.first("1", 2)] == ["delivery 2"]


def test_the_timer_keeps_one_event_in_a_lane_and_none_that_is_set_aside(queue, url):
    queue.add_timed([TIME])
    queue.add_timed([TIME])
    assert work(url) == [TIME]

    queue.add_timed([TIME])
    assert work(url, "set aside") == [TIME]

    queue.add_timed([TIME, OTHER_TIME])
    assert work(url) == [OTHER_TIME]


def test_finished_events_cost_the_frequent_queries_nothing(tmp_path):
    def steps_of_sqlite():
        steps.clear()
        queue.census()
        queue.starts("delivery 1")
        queue.known(["delivery 1", "delivery 2"])
        queue.add_timed([TIME])
        queue.add_turns(queue.add_delivered([(TIME, "delivery 3")]))
        queue.sweep(datetime.now(UTC))
        return len(steps)

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(None), 1)

    with created(f"sqlite:///{tmp_path}/queue.sqlite") as database:
        queue, steps, finished = Queue(database), [], 5_000
        sa.event.listen(database, "checkout", count_steps)
        queue.add(TIME, "delivery 1")
        without = steps_of_sqlite()
        with database.begin() as connection:
            connection.exec_driver_sql(
                """
                INSERT INTO workflow_status
                (workflow_uuid, status, name, queue_name, created_at, completed_at)
                SELECT 'finished ' || value, 'SUCCESS', 'event', 'events', ?1, ?1 FROM json_each(?2)
                """,
                (int(time.time() * 1000), json.dumps([*range(finished)])),
            )
            connection.exec_driver_sql(
                """
                INSERT INTO deliveries (key, stored_at)
                SELECT workflow_uuid, created_at * 1000000 FROM workflow_status
                """
            )

        assert 0 < steps_of_sqlite() < without + finished
