"""Flakes with the lines at which their causes come in. A comment marks each such line."""

import re
import textwrap
from dataclasses import dataclass, field, replace

from flakewarden.checks.attempts import Count
from flakewarden.checks.attempts.conditions import Conditions
from flakewarden.checks.diagnosis.lead import Lead
from flakewarden.checks.diagnosis.probes import Probe

_MARK = re.compile(r"(?:#|//) (\w+): (.*)")


@dataclass(frozen=True)
class Entry:
    body: str  # of the test
    fails: dict  # the conditions; `shim` is a built-in one, without its suffix
    passes: dict = field(default_factory=dict)
    mechanism: str = ""
    clues: dict = field(default_factory=dict)  # of the last culprit

    @property
    def source(self):
        return textwrap.dedent(self.body).strip() + "\n"

    def lead(self, language, run):
        """As the search would have it, in fewer runs."""

        def probe(name, asked):
            asked = dict(asked)
            shim = asked.pop("shim", None)
            preload = shim and f"builtin:{shim}.{language}"
            return Probe(name=name, conditions=replace(Conditions(**asked), preload=preload))

        fails, passes = probe("provoked", self.fails), probe("left alone", self.passes)
        if self.fails is SEEDS:
            seeds, by_outcome = iter(range(1, 50)), {}
            while len(by_outcome) < 2:
                seeded = probe("seeded", {"shim": f"seed-{next(seeds)}"})
                by_outcome[run(seeded).outcome] = seeded
            fails, passes = by_outcome["failed"], by_outcome["passed"]
        return Lead(
            mechanism=self.mechanism,
            probe=fails,
            control=passes,
            conditions=fails.conditions,
            count=Count(runs=600, failed=600),  # so that one pass is proof
            failure=run(fails).failures[0],
            evidence=(),
        )


def marked(source):
    """The culprits that the comments expect, each as its line, kind and name."""
    lines = enumerate(map(_MARK.search, source.splitlines()), 1)
    return {(number, *mark.groups()) for number, mark in lines if mark}


def found(lead):
    return {(one.line, one.kind, one.name) for one in lead.culprits}


def _env(name, fails, passes):
    return {"env": {name: fails}}, {"env": {name: passes}}


NEW_YEAR = {"shim": "new-year-1"}, {"shim": "midweek-1"}
FAR_ZONE = _env("TZ", "Etc/GMT+12", "UTC")
PAUSE, COPIES = {"shim": "pause"}, {"copies": 2}
SEEDS = {}  # some that fail it, and some that pass it

PYTHON = {
    "two readings of the date": Entry(
        """
        import datetime, time
        issued = datetime.date.today()  # clock: date.today()
        time.time()
        assert issued == datetime.datetime.now().date()  # clock: datetime.now()
        """,
        *NEW_YEAR,
    ),
    "a stall": Entry(
        """
        import time
        start = time.perf_counter()  # clock: time.perf_counter()
        taken = time.perf_counter() - start  # clock: time.perf_counter()
        time.time()
        assert taken < 0.7
        """,
        {"shim": "stall-1"},
    ),
    "a time zone": Entry(
        """
        import datetime, time
        day = datetime.datetime.fromtimestamp(0).day  # clock: datetime.fromtimestamp()
        time.localtime(), time.timezone
        assert day == 1
        """,
        *FAR_ZONE,
    ),
    "a draw among others": Entry(
        """
        import random, uuid
        cards = [1, 2]
        random.randrange(2**20 + 1), uuid.uuid4()
        random.shuffle(cards)  # generator: random.shuffle()
        random.random(), random.Random(1).random()
        assert cards == [1, 2]
        """,
        SEEDS,
        clues={"module": "random"},
    ),
    "a set that no seed sorts": Entry(
        'assert "".join(set("abcdefgh")) == "abcdefgh"  # set: a set',
        *_env("PYTHONHASHSEED", "1", "2"),
    ),
    "a local service": Entry(
        """
        import contextlib, os, socket
        address = "127.0.0.1", os.environ["RATES_PORT"]
        rates = socket.create_connection(address)  # network: socket.create_connection()
        with contextlib.suppress(OSError):
            socket.create_connection(address)
        """,
        {"shim": "isolated"},
        clues={"host": "127.0.0.1"},
    ),
    "a name beyond this machine": Entry(
        """
        import contextlib, socket
        with contextlib.suppress(OSError):
            socket.gethostbyname("usage.invalid")
        socket.getaddrinfo("rates.invalid", 80)  # network: socket.getaddrinfo()
        """,
        {"shim": "offline"},
    ),
    "a fixed port": Entry(
        """
        import os, socket
        address = "127.0.0.1", int(os.environ["FREE_PORT"])
        server = socket.create_server(address)  # port: FREE_PORT
        socket.create_connection(address)
        assert server.getsockname() == address
        MEET
        """,
        COPIES,
    ),
    "a fixed path": Entry(
        """
        import pathlib, tempfile
        lock = pathlib.Path(tempfile.gettempdir(), "lock")
        lock.mkdir()  # path: $TMPDIR/lock
        (lock / "owner").write_text(tempfile.mkdtemp())
        open("log", "a").close()
        assert lock.is_dir()
        """,
        COPIES,
    ),
    "a thread that is slept for": Entry(
        """
        import threading, time
        saved = []
        threading.Thread(target=saved.append, args=[1]).start()  # work: Thread.start()
        time.sleep(0.3)  # sleep: time.sleep()
        assert saved
        """,
        PAUSE,
        mechanism="fixed-sleep",
        clues={"what": "thread"},
    ),
    "a task that is not awaited": Entry(
        """
        import asyncio
        async def main():
            saving = asyncio.create_task(asyncio.sleep(0.001))  # work: asyncio.create_task()
            await asyncio.sleep(0)
            await asyncio.sleep(0.05)
            assert saving.done()
        asyncio.run(main())
        """,
        PAUSE,
        clues={"what": "task"},
    ),
}

ONLY_IN_PYTEST = {  # and so only among the long tests
    "a generator of its own": Entry(
        """
        import random
        own = random.Random()
        assert own.random() < 0.5  # generator: Random.random()
        """,
        SEEDS,
        clues={"module": "random.Random"},
    ),
    "the system's entropy": Entry(
        "import uuid\nassert uuid.uuid4().int % 2  # generator: uuid.uuid4()", SEEDS
    ),
    "a zone's constant": Entry(
        "import time\nassert not time.timezone  # clock: time.timezone", *FAR_ZONE
    ),
    "time that is lost to others": Entry(
        """
        import select, time
        start = time.monotonic()
        select.select([], [], [], 0.2)
        assert time.monotonic() - start < 0.1  # clock: time.monotonic()
        """,
        {"load": 1},
    ),
    "a set": Entry(
        """
        import os
        class Tree(str):  # so that the two seeds differ in every version of Python
            def __hash__(self):
                return (int(os.environ["PYTHONHASHSEED"]) + (self == "ash")) % 2
        trees, rows = {Tree("ash"), Tree("elm")}, []
        for tree in trees:  # set: trees
            rows.append(tree)
        assert ",".join(trees) and rows == ["elm", "ash"]
        """,
        *_env("PYTHONHASHSEED", "1", "2"),
    ),
    "a port that is left taken": Entry(
        """
        import os, socket
        address = "127.0.0.1", int(os.environ["FREE_PORT"])
        vars(test_a)[socket.create_server(address)] = "open"  # port: FREE_PORT
        """,
        {"twice": True},
    ),
    "numpy's generator": Entry(
        """
        import numpy
        numpy.random.rand(3), numpy.random.default_rng().random()
        rows = numpy.arange(2)
        numpy.random.shuffle(rows)  # generator: numpy.random.shuffle()
        assert rows[0] == 0
        """,
        SEEDS,
        clues={"module": "numpy.random"},
    ),
}

NODE = {
    "two readings of the date": Entry(
        """
        const issued = new Date();  // clock: new Date()
        Date.now();
        const now = Date.now();  // clock: Date.now()
        assert(issued.getDate() === new Date(now + 5).getDate());
        """,
        *NEW_YEAR,
    ),
    "a stall": Entry(
        """
        const start = performance.now();  // clock: performance.now()
        assert(performance.now() - start < 700);  // clock: performance.now()
        """,
        {"shim": "stall-1"},
    ),
    "a time zone": Entry(
        """
        const day = new Date(0).getDate();  // clock: date.getDate()
        new Date(2020, 1).toString();
        assert(day === 1);
        """,
        *FAR_ZONE,
    ),
    "a draw among others": Entry(
        """
        const roll = Math.random();  // generator: Math.random()
        Math.random();
        assert(roll < 0.5);
        """,
        SEEDS,
        clues={"module": "Math"},
    ),
    "a local service": Entry(
        """
        const rates = net.connect(process.env.RATES_PORT, "127.0.0.1");  // network: net.connect()
        await new Promise((resolve, reject) => rates.on("data", resolve).on("error", reject));
        """,
        {"shim": "isolated"},
    ),
    "a name beyond this machine": Entry(
        """
        await fetch("http://usage.invalid").catch(() => {});
        const answer = fetch("http://rates.invalid");  // network: fetch()
        await answer.catch((error) => Promise.reject(error.cause));
        """,
        {"shim": "offline"},
        clues={"host": "rates.invalid"},
    ),
    "a fixed port": Entry(
        """
        const server = net.createServer((client) => client.end("7")).unref();
        server.listen(process.env.FREE_PORT, "127.0.0.1");  // port: FREE_PORT
        await new Promise((resolve, reject) => server.on("listening", resolve).on("error", reject));
        const client = net.connect(server.address().port, "127.0.0.1");
        await new Promise((done) => client.on("data", done));
        MEET
        """,
        COPIES,
    ),
    "a fixed path": Entry(
        """
        const lock = `${process.env.TMPDIR}/lock`;
        fs.mkdirSync(lock);  // path: $TMPDIR/lock
        await fs.promises.writeFile(`${lock}/owner`, "");
        fs.appendFileSync("log", "");
        assert(fs.existsSync(`${lock}/owner`));
        """,
        COPIES,
    ),
    "a timer that is slept for": Entry(
        """
        const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
        const rows = [];
        setTimeout(() => rows.push(1), 5).unref();  // work: setTimeout()
        await sleep(50);  // sleep: sleep()
        assert(rows.length);
        """,
        PAUSE,
        mechanism="fixed-sleep",
        clues={"what": "timer"},
    ),
}
