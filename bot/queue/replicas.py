"""Replicas on one PostgreSQL. Each holds a lock, and takes over from those that do not."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from dbos import DBOS
from prometheus_client import Counter

from flakewarden.bot.ledger.servers import REPLICA_LOCKS, live_replicas
from flakewarden.bot.queue.stored import Queue

log = logging.getLogger(__name__)

_EVERY_SECONDS = 0.5
_TAKEN_OVER = Counter("flakewarden_jobs_taken_over", "Jobs taken over from a dead replica.")


class Replica:
    """This process among the others. Without its paid service, DBOS never notices a dead one."""

    def __init__(self, database: sa.Engine, queue: Queue, takeover_after: float) -> None:
        self.name = str(secrets.randbelow(2**31))
        self._database = database
        self._queue = queue
        self._takeover_after = takeover_after
        self._session: sa.Connection | None = None
        self._missing_since: dict[str, float] = {}

    @contextmanager
    def present(self) -> Iterator[None]:
        """Holds the lock, which PostgreSQL frees when this process or its host dies."""
        self._hold()
        log.info("this is replica %s", self.name)
        try:
            with repeating(self._hold, "holding its lock", _EVERY_SECONDS):
                yield
        finally:
            self._let_go()

    @contextmanager
    def watching(self) -> Iterator[None]:
        with repeating(self._take_over, "watching the others", _EVERY_SECONDS):
            yield

    def _hold(self) -> None:
        try:
            if self._session is None:
                session = self._database.connect().execution_options(isolation_level="AUTOCOMMIT")
                self._session = session
                # It waits if the server has yet to notice that our last session is gone.
                session.exec_driver_sql(f"SELECT pg_advisory_lock({REPLICA_LOCKS}, {self.name})")
                self._missing_since = {}  # the others lost their locks too
            self._session.exec_driver_sql("SELECT 1")
        except sa.exc.SQLAlchemyError:
            self._let_go()
            raise

    def _let_go(self) -> None:
        if session := self._session:
            self._session = None
            session.invalidate()  # back in the pool, it would keep the lock
            session.close()

    def _take_over(self) -> None:
        """Puts back the events of each replica whose lock was free every time for long enough."""
        earlier, self._missing_since = self._missing_since, {}
        holders = self._queue.holders() - {self.name}
        if not holders:
            return
        with self._database.connect() as connection:
            missing = holders - live_replicas(connection)
        now = time.monotonic()
        self._missing_since = {name: earlier.get(name, now) for name in missing}
        for name in missing:
            if now - earlier.get(name, now) >= self._takeover_after:
                events = len(DBOS.recover_workflows([name]))
                _TAKEN_OVER.inc(events)
                log.warning("replica %s is gone; its jobs go back in the queue: %d", name, events)


@contextmanager
def repeating(do: Callable[[], None], what: str, seconds: float) -> Iterator[None]:
    """Within the block, a thread of this process does something at intervals."""
    stop = threading.Event()

    def repeat() -> None:
        working = True
        while not stop.wait(seconds):
            try:
                do()
            except Exception as error:  # whatever it was, this thread has to go on
                if working:
                    log.warning("this replica has stopped %s: %s", what, error)
                working = False
            else:
                if not working:
                    log.info("this replica is %s again", what)
                working = True

    thread = threading.Thread(target=repeat, name=what, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=5)
