"""The fault run: the same fortnight for several teams, once in peace and once under faults.

The seed fixes what the teams do, and the dice that faults are thrown with. Which request a
fault strikes depends on timing too.
"""

import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from random import Random

from flakewarden.bot.demo.stage import START, Clock, stand_in
from flakewarden.bot.demo.standin.credentials import Credentials, sign_oidc
from flakewarden.bot.ledger import Ledger
from flakewarden.bot.ledger.database import connect
from flakewarden.bot.queue import Queue
from flakewarden.bot.runner.client import AppError, Client
from flakewarden.checks.notices.model import Notice
from flakewarden.checks.suspects.weeks import monday_of
from flakewarden.handlers.jobs.dispatching import open_dispatches
from flakewarden.handlers.ports.records import Told
from flakewarden.handlers.warden import Warden
from tests.operations import replica
from tests.operations.fortnight import fortnight, seen
from tests.operations.processes import PUBLIC_URL, Host, eventually
from tests.receiver import Inbox
from tests.stories.driver import RUNNER, Story

_NEVER = START + timedelta(days=1000)
_REFUSALS = {
    "GitHub 5xx": {"status": 502},
    "GitHub 403": {"status": 403, "headers": {"Retry-After": "1"}, "message": "Rate limit"},
    "GitHub 429": {"status": 429, "headers": {"Retry-After": "1"}},
}
_WRITES = ("/issues$", "/pulls$", "/comments$", "/dispatches$", "/check-runs", "/git/refs")


@dataclass(frozen=True)
class Outcome:
    rounds: list[dict]  # after each, what every team sees
    counts: Counter


def compare(folder, postgres, *, seed, teams, kills, within=180):
    """Returns the outcomes in peace, on one process with SQLite, and under faults."""
    peace = Peace(folder / "peace", seed, within)
    trouble = Trouble(folder / "trouble", seed, within, postgres, teams, kills)
    # The stand-in makes its keys on first use, and two threads would each make their own.
    assert Credentials(0, "").private_key
    assert sign_oidc({})
    with ThreadPoolExecutor(2) as both:
        return list(both.map(lambda world: world.play(teams), [peace, trouble]))


class Peace:
    replicas = 1

    def __init__(self, folder, seed, within):
        self.folder, self.seed, self.within = folder, seed, within
        self.dice = Random(seed)
        self.clock = Clock()
        self.url = PUBLIC_URL
        self.settings = {}
        self.counts = Counter()
        self.answered = set()

    def play(self, teams):
        self.period = 1 + teams // 5  # seconds between ticks, each of which reads every team
        with ExitStack() as stack:
            self.hub = stack.enter_context(stand_in(self.folder / "github", self.clock))
            self.inbox = stack.enter_context(Inbox())
            self.settings["notice_url"] = self.inbox.url()
            self.host = stack.enter_context(Host(self.hub, self.folder / "host", **self.settings))
            self.set_time(START)
            self.servers = [self.start() for _ in range(self.replicas)]  # all at once
            assert all(server.url for server in self.servers)
            self.open_stores(stack)
            self.stories = [_Story(self, f"team{n}/shop", RUNNER) for n in range(teams)]
            plots = [fortnight(it, Random(f"{self.seed} {it.repo.name}")) for it in self.stories]
            rounds, now = [], START
            while True:
                self.begin(len(rounds))
                if None in (days := [next(plot, None) for plot in plots]):
                    return Outcome(rounds, self.counts)
                self.catch_up()
                rounds.append({it.repo.name: self.seen(it) for it in self.stories})
                print(
                    f"{self.folder.name}: round {len(rounds)} is over",
                    dict(self.counts),
                    flush=True,
                )
                now += timedelta(days=days[0], hours=3)
                assert self.clock.now < now, "catching up has used more than its share of the clock"
                self.set_time(now)

    def seen(self, story):
        return seen(story, self.repo_ledger(story), self.inbox)

    def open_stores(self, stack):
        def url(name):
            return self.settings.get("database_url", f"sqlite:///{data}/{name}.sqlite")

        data = self.host.settings["data_dir"]
        self.ledger = stack.enter_context(closing(Ledger(url("ledger"))))
        self.queue_database = connect(url("queue"), queue=True)
        stack.callback(self.queue_database.dispose)
        self.queue = Queue(self.queue_database)

    def start(self):
        return self.host.start(replica.command(self.folder / "clock", self.period))

    def set_time(self, now):
        self.clock.now = now
        replica.set_time(self.folder / "clock", now)

    def repo_ledger(self, story):
        return self.ledger.of(story.repo.id)

    def any_replica(self):
        """As a load balancer would choose."""
        up = eventually(lambda: [server for server in self.servers if server.listening()])
        return self.dice.choice(up).url

    def begin(self, number):
        pass

    def around_upload(self):
        return nullcontext()

    def settle(self, order=None):
        """Called after each thing that a team does. The App works on meanwhile."""
        self.deliver()

    def deliver(self, order=None):
        self.hub.webhook_url = f"{self.any_replica()}/webhook"
        earlier = len(self.hub.tries)
        self.hub.deliver(order, strict=False)
        # Try by try: a doubled delivery may be answered once and then meet a dying replica.
        tries = self.hub.tries[earlier:]
        self.answered |= {one.delivery.guid for one in tries if one.status in (200, 202)}
        self.counts["webhooks"] = len(self.answered)

    def catch_up(self):
        """While the App only waits, as for a retry or a redelivery, its clock runs fast."""
        hurried = time.monotonic()

        def done():
            nonlocal hurried
            if self.hub.pending:
                self.deliver()
            if self.queue.census().in_flight:
                return False
            if not self.loose_ends():
                return True
            if time.monotonic() - hurried > self.period:
                hurried = time.monotonic()
                self.set_time(self.clock.now + timedelta(minutes=6))
            return False

        eventually(done, self.within, lambda: f"{self.loose_ends()}\n{self.host.logs()}")

    def loose_ends(self):
        # An event may hand work on to the ledger or to GitHub, and back, while we look at each.
        requests = len(self.hub.requests)
        ends = [it.repo.name for it in self.stories if self.has_work(it)]
        unanswered = {one.delivery.guid for one in self.hub.tries} - self.answered
        # One that was stored just before its replica died is rightly not asked for again.
        keys = [f"delivery {guid}" for guid in unanswered]
        ends += {*keys} - self.queue.known(keys)
        census = self.queue.census()
        ends += [census] * bool(census.in_flight or census.failed)
        ends += [it.path for it in self.hub.requests[requests:] if "/hook/" not in it.path]
        return ends + self.hub.pending

    def has_work(self, story):
        warden = Warden(None, None, self.repo_ledger(story), self.clock.now)
        return (
            warden.upkeep.tended_on != warden.today
            or (told := warden.ledger.records(Told).get("")) is None
            or told.week != monday_of(warden.today)
            or any(dispatch.is_to_send(_NEVER) for dispatch in open_dispatches(warden))
            or warden.ledger.due_checks.next(_NEVER)
            or warden.ledger.suspects.changes(told.change)
            or warden.news.starting("new ")
            or warden.posts.first()
            or warden.ledger.records(Notice).first()
        )


class Trouble(Peace):
    replicas = 3

    def __init__(self, folder, seed, within, postgres, teams, kills):
        super().__init__(folder, seed, within)
        self.postgres, self.teams, self.kills = postgres, teams, kills
        self.settings = {"database_url": postgres.database()}
        self.github_dice = Random(seed + 1)
        self.kills_due = self.until_restart = 0
        self.postgres_is_up = True

    def begin(self, number):
        self.round = number
        if number == 0:
            self.hub.on_request.append(self.strike)
            for path in _WRITES:  # these take effect, and their answers are lost
                self.hub.fail(None, method="POST", path=path, after=True, times=1 + self.teams // 4)
        self.kills_due += len(range(number, self.kills, 4)) if number < 4 else 0
        if number == 1:
            self.until_restart = self.dice.randint(1, 2 * self.teams)

    def strike(self, exchange):
        dice = self.github_dice
        if exchange.faulted:
            named = (name for name, how in _REFUSALS.items() if how["status"] == exchange.status)
            self.counts[next(named, "answers lost after a write")] += 1
        elif dice.random() < 0.04:
            turn = sum(self.counts[name] for name in _REFUSALS) % len(_REFUSALS)
            self.hub.fail(**list(_REFUSALS.values())[turn], times=1)
        wrote = exchange.method != "GET" and exchange.path.startswith("/repos/")
        if wrote and dice.random() < 0.03:
            self.hub.fail(None, method=dice.choice(["POST", "PATCH"]), path="^/repos/", after=True)
        if wrote and self.kills_due and dice.random() < 1 / self.teams:
            self.kill_a_worker()

    @contextmanager
    def around_upload(self):
        """A stall ends only once the upload has had its answer."""
        # In the first round the App may not yet have heard of the repository.
        if not (self.round and self.happens("uploads while GitHub stalls", 0.1)):
            yield
            return
        with self.hub.stalled() as stall:
            yield
        self.counts["requests stalled"] += stall.held

    def kill_a_worker(self):
        """GitHub has not answered yet, so some replica is in the middle of an event."""
        if not self.postgres_is_up:
            return
        with ThreadPoolExecutor(1) as thread:  # DBOS warns of a call on the stand-in's event loop
            working = thread.submit(self.queue.holders).result()
        for index, server in enumerate(self.servers):
            if any(f"this is replica {name}" in server.log() for name in working):
                self.servers[index] = self.start()
                server.kill()
                self.kills_due -= 1
                self.counts["kill -9"] += 1
                return

    def settle(self, order=None):
        if self.until_restart == 1:
            self.restart_the_database()
        self.until_restart -= bool(self.until_restart)
        if self.dice.random() < 0.5:  # else they pile up, and overtake one another
            self.deliver()

    def restart_the_database(self):
        with self.hub.lock:
            self.postgres_is_up = False
        # A replica that starts without its database exits, and here no supervisor would restart it.
        eventually(lambda: all(server.listening() for server in self.servers))
        self.postgres.stop()
        self.deliver()
        self.postgres.start()
        self.queue_database.dispose()
        self.ledger.close()
        self.postgres_is_up = True
        self.counts["database restarts"] += 1

    def deliver(self, order=None):
        for delivery in list(self.hub.pending):
            if self.happens("deliveries dropped", 0.06):
                self.hub.drop(delivery)
        super().deliver(self.jumble)

    def happens(self, fault, chance):
        """The first time always, so that a short run has it too."""
        struck = self.dice.random() < chance or not self.counts[fault]
        self.counts[fault] += struck
        return struck

    def jumble(self, batch):
        doubled = [delivery for delivery in batch if self.happens("deliveries doubled", 0.1)]
        jumbled = self.dice.sample(batch, len(batch))
        self.counts["deliveries out of order"] += sum(map(lambda a, b: a != b, batch, jumbled))
        return jumbled + doubled


class _Story(Story):
    def client(self, token):
        return _Insistent(self.stage, token)


class _Insistent:
    """A CI job that calls until it is acknowledged, as only that is promised."""

    def __init__(self, world, token):
        self._world = world
        self._environ = {"FLAKEWARDEN_TOKEN": token}

    def upload(self, *arguments):
        with self._world.around_upload():
            return self._insist(lambda client: client.upload(*arguments))

    def call(self, *arguments):
        return self._insist(lambda client: client.call(*arguments))

    def _insist(self, send):
        def once():
            try:
                return send(Client(self._world.any_replica(), self._environ))
            except AppError as error:
                if error.status not in (None, 502, 503):
                    raise
                return None

        self._world.counts["uploads and runner calls"] += 1
        return eventually(once, self._world.within, self._world.host.logs)
