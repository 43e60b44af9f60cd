"""Small real flakes with their fixes. The tests diagnose them; a benchmark proves the fixes."""

import socketserver
import textwrap
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.door import TEST


@dataclass(frozen=True)
class Flake:
    mechanism: str
    source: str
    fix: tuple[str, str]  # the text that the fix replaces, and with what
    others: dict[str, str] = field(default_factory=dict)
    test: str = TEST

    @property
    def file(self):
        return self.test.split("::")[0].split(" > ")[0]

    @property
    def broken(self):
        return {self.file: textwrap.dedent(self.source), **self.others}

    @property
    def fixed(self):
        assert self.fix[0] in self.broken[self.file]
        return {self.file: self.broken[self.file].replace(*self.fix)}


_WORKER = """
    import threading, time

    def test_a():
        saved = []
        worker = threading.Thread(target=saved.append, args=["row"])
        worker.start()
        {}
        assert saved == ["row"]
"""

FLAKES = {
    "a cache that outlives the test": Flake(
        "shared-state",
        """
        users = []

        def test_a():
            users.append("first")
            assert len(users) == 1
        """,
        ("def test_a():", "def test_a():\n    users = []"),
    ),
    "a polluter among 1,000 tests": Flake(
        "order-dependence",
        """
        import decimal

        def test_a():
            assert str(decimal.Decimal(100) / 8) == "12.5"
        """,
        ("def test_a():", "def test_a():\n    decimal.setcontext(decimal.Context())"),
        {
            "test_rounding.py": "import decimal, pytest\n"
            "@pytest.mark.parametrize('n', range(999))\n"
            "def test_round(n):\n"
            "    if n == 617: decimal.getcontext().prec = 2\n"
        },
    ),
    "two readings of the date": Flake(
        "clock",
        """
        from datetime import date

        def invoice(today=None):
            return {"issued": today or date.today()}

        def test_a():
            assert invoice()["issued"] == date.today()
        """,
        ('invoice()["issued"] == date.today()', 'invoice(date.max)["issued"] == date.max'),
    ),
    "an unseeded draw": Flake(
        "randomness",
        """
        import random

        def test_a():
            cards = [1, 2]
            random.shuffle(cards)
            assert cards != [1, 2]
        """,
        ("cards != [1, 2]", "sorted(cards) == [1, 2]"),
    ),
    "a thread that is never joined": Flake(
        "unawaited-async", _WORKER.format(""), ("start()", "start(); worker.join()")
    ),
    "a service outside the test": Flake(
        "network",
        """
        import os, socket

        def fetch_rate():
            with socket.create_connection(("127.0.0.1", os.environ["RATES_PORT"])) as service:
                return int(service.recv(9))

        def convert(amount, rate=fetch_rate):
            return amount * rate()

        def test_a():
            assert convert(2) == 14
        """,
        ("convert(2)", "convert(2, rate=lambda: 7)"),
    ),
    "a fixed path": Flake(
        "resource-collision",
        """
        import pathlib, tempfile, time

        def export(folder):
            (folder / "export.lock").mkdir()
            time.sleep(0.2)  # the work
            (folder / "export.lock").rmdir()

        def test_a(tmp_path):
            export(pathlib.Path(tempfile.gettempdir()))
        """,
        ("pathlib.Path(tempfile.gettempdir())", "tmp_path"),
    ),
    "a sleep in place of a wait": Flake(
        "fixed-sleep", _WORKER.format("time.sleep(0.05)"), ("time.sleep(0.05)", "worker.join(5)")
    ),
    "an assertion on wall time": Flake(
        "load-dependence",
        """
        from time import perf_counter as clock

        def test_a():
            start = clock()
            sorted(range(1000))
            assert clock() - start < 0.5
        """,
        ("perf_counter", "process_time"),
    ),
}


class _Rates(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.sendall(b"7")


@contextmanager
def rates_service():
    """What the network flake depends on. Gives the variable that names its port."""
    with socketserver.TCPServer(("127.0.0.1", 0), _Rates) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield {"RATES_PORT": str(server.server_address[1])}
        finally:
            server.shutdown()
