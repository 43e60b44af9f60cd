"""The stored queue: the order of its events, the timer's share, and the cost of finished ones."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Queue, create_queue
from flakewarden.bot.queue.stored import EVENTS
from flakewarden.handlers.ports.events import ChecksDue, IssueChanged, TimePassed
from tests.conftest import ROOT

SHOP = {"repository": 1, "installation": 7}
TIME, OTHER_TIME = TimePassed(**SHOP), TimePassed(repository=2, installation=7)
# In a process of its own, since a process has one engine.
WORK = """
import sys
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Engine
from flakewarden.bot.queue.stored import EVENTS, SET_ASIDE
from flakewarden.bot.queue.workers import EventFailed

def handle(event):
    print(EVENTS.dump_json(event).decode())
    if "fail" in sys.argv:
        raise OSError("no luck")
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


def work(url, *how):
    """Retries what has failed, works the queue off, and returns the events as they ran."""
    command = [sys.executable, "-c", WORK, url, *how]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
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

        assert 0 < steps_of_sqlite() < without + finished
