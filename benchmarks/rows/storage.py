"""What one more green run of a known suite adds to the ledger."""

import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from hashlib import sha1
from pathlib import Path

from benchmarks import shop
from benchmarks.result import Result
from flakewarden.bot.ledger import Ledger
from flakewarden.checks.runs.upload import Origin
from flakewarden.handlers.ports.github import Repository

NAME = "storage"
TESTS = 100_000
RUNS = 100  # the file grows by pages of 4 kB


def measure() -> list[Result]:
    tests = shop.suite_of(TESTS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ledger.sqlite")
        with closing(Ledger(f"sqlite:///{path}")) as ledger:
            ledger.remember(Repository(1, 1, shop.NAME, "main", False, "https://github.test"))
            sizes = [_bytes(path)]
            for number in range(1 + RUNS):
                head = sha1(bytes(number)).hexdigest()
                upload = shop.upload(Origin(head=head, branch="main"), head[::-1], tests)
                ledger.of(1).record(upload, fork=False, now=datetime.now(UTC))
                sizes.append(_bytes(path))
    return [
        Result(
            what=f"a green run of a known suite of {TESTS:,} tests",
            value=(sizes[-1] - sizes[1]) / RUNS / 1000,
            unit="kB",
            at_most=2,
            detail=f"the mean of {RUNS}, with indexes;"
            f" the first took {(sizes[1] - sizes[0]) / 1000:.0f} kB",
        )
    ]


def _bytes(path: Path) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with closing(sqlite3.connect(path)) as database:
        return int(database.execute(query).fetchone()[0])
