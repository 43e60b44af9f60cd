"""The patches for a generator, a path, a port and late work. `@` marks a sample's culprit."""

import difflib
import json
import re
import subprocess
import sys
import textwrap

import pytest

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.diagnosis.culprits import Culprit, Frame
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.candidate import Sources, WouldHide
from flakewarden.checks.runs.upload import Failure

DRAW, THREAD = ("generator", {"module": "random"}), ("work", {"what": "thread"})
PORT, PATH = ("port", {"port": 8123}), ("path", {"path": "/tmp/export.csv"})

PYTHON = {
    "draws": (
        DRAW,
        """
        from random import shuffle


        def test_a():
            cards = [1, 2, 3]
            shuffle(cards)  # @
            assert cards != [1, 2, 3]
        """,
    ),
    "unseeded": (
        DRAW,
        """
        import random


        def test_a():
            dice = random.Random()
            assert dice.randint(1, 6) > 1  # @
        """,
    ),
    "draws_in_helper": (
        DRAW,
        """
        import random


        def roll():
            return random.randint(1, 60)  # @2


        def test_a():
            assert roll() != roll()  # @1
        """,
    ),
    "literal_path": (
        PATH,
        """
        def test_a():
            with open('/tmp/export.csv', 'x') as file:  # @
                file.write('a')
            assert open('/tmp/export.csv').read() == 'a'
        """,
    ),
    "temp_folder": (
        PATH,
        """
        import pathlib, tempfile


        def test_a():
            (pathlib.Path(tempfile.gettempdir()) / "export.csv").touch(exist_ok=False)  # @
        """,
    ),
    "constant_path": (
        PATH,
        """
        import unittest

        EXPORT = "/tmp/export.csv"


        class TestExport(unittest.TestCase):
            def test_a(self):
                with open(EXPORT, "x") as file:  # @
                    self.assertEqual(file.name, EXPORT)
        """,
    ),
    "working_folder": (
        ("path", {"path": "export.csv"}),
        """
        def export(name):
            return open(name + ".csv", "x").write("a")  # @2


        def test_a():
            assert export("export") == 1  # @1
        """,
    ),
    "bound_port": (
        PORT,
        """
        import socket

        PORT = 8123


        def test_a():
            with socket.socket() as server:
                server.bind(("127.0.0.1", PORT))  # @
                server.listen()
                assert socket.create_connection(("127.0.0.1", PORT))
        """,
    ),
    "server": (
        PORT,
        """
        from socketserver import TCPServer


        def test_a():
            with TCPServer(("127.0.0.1", 8123), None) as server:  # @
                assert "%s:%d" % server.server_address == "127.0.0.1:8123"
        """,
    ),
    "told_port": (
        PORT,
        """
        import socket


        def serve(address):
            return socket.create_server(("127.0.0.1", int(address.split(":")[1])))  # @2


        def test_a():
            assert serve("localhost:8123").fileno()  # @1
        """,
    ),
    "sleep": (
        THREAD,
        """
        import threading
        import time


        def test_a():
            saved = []
            threading.Thread(target=saved.append, args=[1]).start()  # @
            time.sleep(0.05)  # @sleep
            assert saved == [1]
        """,
    ),
    "threads": (
        THREAD,
        """
        from threading import Thread


        def test_a():
            saved = []
            threads = [Thread(target=saved.append, args=[n]) for n in range(3)]
            for thread in threads:
                thread.start()  # @
            count = len(saved)
            assert count == 3
        """,
    ),
    "task": (
        ("work", {"what": "task"}),
        """
        import asyncio
        import unittest


        class TestSave(unittest.IsolatedAsyncioTestCase):
            async def test_a(self):
                queue = asyncio.Queue()
                asyncio.create_task(queue.put(1))  # @
                self.assertEqual(queue.qsize(), 1)
        """,
    ),
    "two_threads": (
        THREAD,
        """
        import time
        from threading import Thread


        def test_a():
            saved = []
            Thread(target=saved.append, args=[1]).start()  # @
            Thread(target=saved.append, args=[1]).start()  # @also
            time.sleep(0.05)  # @sleep
            assert saved == [1, 1]
        """,
    ),
    "pool": (
        ("work", {"what": "thread", "through": "concurrent"}),
        """
        import time
        from concurrent.futures import ThreadPoolExecutor


        def test_a():
            saved, pool = [], ThreadPoolExecutor()
            for n in range(3):
                pool.submit(saved.append, n)  # @
            time.sleep(0.05)  # @sleep
            assert len(saved) == 3
        """,
    ),
    "kept_threads": (
        THREAD,
        """
        from threading import Thread


        def test_a():
            saved, threads = [], []
            for n in range(3):
                thread = Thread(target=saved.append, args=[n])
                thread.start()  # @
                threads.append(thread)
            assert len(saved) == 3
        """,
    ),
    "timed_wait": (
        THREAD,
        """
        from threading import Event, Thread


        def test_a():
            done = Event()
            Thread(target=done.set).start()  # @
            assert done.wait(0.1)  # @sleep
        """,
    ),
    "kept_generator": (
        ("generator", {"module": "random.Random"}),
        """
        import random
        import unittest

        dice = random.Random()


        class TestDice(unittest.TestCase):
            def setUp(self):
                self.roll = dice.randint(1, 6)  # @

            def test_a(self):
                self.assertGreater(self.roll, 1)
        """,
    ),
    "beside_the_test": (
        ("path", {"path": "/repo/out/export.csv"}),
        """
        from pathlib import Path

        import pytest


        @pytest.fixture
        def export():
            return Path(__file__).parent / "out" / "export.csv"


        def test_a(export):
            export.touch(exist_ok=False)  # @
        """,
    ),
    "path_of_set_up": (
        ("path", {"path": "/repo/export.csv"}),
        """
        import os
        import unittest


        class TestExport(unittest.TestCase):
            def setUp(self):
                self.path = os.path.join(os.path.dirname(__file__), "export.csv")

            def test_a(self):
                os.mkdir(self.path)  # @
        """,
    ),
    "shared_port": (
        PORT,
        """
        import socket

        import pytest

        PORT = 8123


        @pytest.fixture
        def server():
            with socket.create_server(("127.0.0.1", PORT)):  # @
                yield


        def test_a(server):
            assert socket.create_connection(("127.0.0.1", 8123))
        """,
    ),
}

PROMISE = ("work", {"what": "promise"})
SCRIPTS = {
    "draws": (
        ("generator", {"module": "Math"}),
        """
        it('works', () => {
            expect(Math.random()).toBeLessThan(0.6) // @
        })
        """,
    ),
    "path": (
        PATH,
        """
        const fs = require("fs");
        const os = require("os");

        it("works", () => {
          fs.mkdirSync(os.tmpdir() + "/export.csv"); // @
          expect(fs.existsSync("/tmp/export.csv")).toBe(true);
        });
        """,
    ),
    "port": (
        PORT,
        """
        const http = require("node:http");

        const PORT = 8123;

        it("works", async () => {
          const server = http.createServer((_, response) => response.end("a"));
          await new Promise((listening) => server.listen(PORT, "127.0.0.1", listening)); // @
          const got = await fetch("http://127.0.0.1:8123/", { method: "HEAD" });
          server.close();
          expect(got.status).toBe(200);
        });
        """,
    ),
    "unawaited": (
        PROMISE,
        """
        it("works", () => {
          const rows = [];
          void Promise.resolve(1).then((row) => rows.push(row)); // @
          expect(rows).toEqual([1]);
        });
        """,
    ),
    "sleep": (
        PROMISE,
        """
        const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

        it("works", async () => {
          const rows = [];
          const saving = Promise.resolve(1).then((row) => rows.push(row)); // @
          await sleep(50); // @sleep
          expect(rows).toEqual([1]);
        });
        """,
    ),
    "timed_wait": (
        PROMISE,
        """
        const soon = (check) => new Promise((resolve) => setTimeout(resolve, 50)).then(check);

        it("works", async () => {
          const rows = [];
          const saving = Promise.resolve(1).then((row) => rows.push(row)); // @
          await soon(() => expect(rows).toEqual([1])); // @sleep
        });
        """,
    ),
    "for_each": (
        PROMISE,
        """
        it("works", async () => {
          const rows = [];
          const items = [1, 2];
          items.forEach(async (item) => { // @1
            rows.push(await item); // @2
          });
          Promise.resolve(3).then((row) => rows.push(row)); // @also
          await new Promise((resolve) => setTimeout(resolve, 50)); // @sleep
          expect(rows).toEqual([1, 2, 3]);
        });
        """,
    ),
    "draws_in_helper": (
        ("generator", {"module": "Math"}),
        """
        const roll = () => Math.floor(Math.random() * 6); // @2

        it("works", () => {
          expect(roll()).not.toBe(roll()); // @1
        });
        """,
    ),
    "beside_the_test": (
        ("path", {"path": "/repo/out"}),
        """
        const fs = require("fs");
        const path = require("path");

        it("works", () => {
          fs.mkdirSync(path.join(__dirname, "out")); // @
        });
        """,
    ),
    "port_of_a_hook": (
        PORT,
        """
        const app = { listen: (...given) => require("net").createServer().listen(...given) };
        let server;

        beforeAll((done) => {
          server = app.listen(8123, "127.0.0.1", done); // @
        });
        afterAll(() => server.close());

        it("works", () => {
          expect(new URL("http://127.0.0.1:8123").port).not.toBe("");
        });
        """,
    ),
}
SAMPLES = {f"test_{name}.py": sample for name, sample in PYTHON.items()}
SAMPLES |= {f"{name}.test.js": sample for name, sample in SCRIPTS.items()}
MARK = re.compile(r" +(?:#|//) @(\w*)$", re.MULTILINE)


def source_of(file):
    return MARK.sub("", textwrap.dedent(SAMPLES[file][1]).lstrip())


def written(file, save=str.encode, *, called=(), failure=None):
    (kind, clues), marked = SAMPLES[file]
    lines = enumerate(marked.lstrip("\n").splitlines(), 1)
    marks = {found[1]: number for number, line in lines if (found := MARK.search(line))}
    sleep, also = marks.pop("sleep", None), marks.pop("also", None)
    stack = [*(Frame(file=file, line=marks[mark]) for mark in sorted(marks)), *called]
    at = {"file": stack[-1].file, "line": stack[-1].line}
    culprits = [Culprit(kind=kind, name="", **at, stack=stack, clues=clues)]
    culprits += [Culprit(kind=kind, name="", file=file, line=also, clues=clues)] if also else []
    culprits += [Culprit(kind="sleep", name="", file=file, line=sleep)] if sleep else []
    test = f"{file}::test_a" if file.endswith(".py") else f"{file} > works"
    diagnosis = Diagnosis(test=test, commit="", culprits=culprits, failure=failure)
    files = {file: save(source_of(file)), "shop.py": b"def draw():\n    return 1\n"}
    return [*candidates(diagnosis, Sources(files, files.get))]


def patches(file, *how, **more):
    return [one.files[file] for one in written(file, *how, **more)]


def test_a_subject_has_a_title_in_quotes():
    assert [written(file)[0].summary for file in ("sleep.test.js", "test_pool.py")] == [
        'Await the work that "works" starts',
        "Wait for the future that test_a starts",
    ]


@pytest.mark.parametrize("file", SAMPLES)
def test_the_first_patch(file, snapshot):
    sides = (text.splitlines() for text in (source_of(file), patches(file)[0].decode()))
    assert "\n".join(line for line in difflib.ndiff(*sides) if line[0] != "?") == snapshot


@pytest.mark.parametrize("file", SAMPLES)
def test_a_file_keeps_its_line_ends_and_its_mark(file):
    def on_windows(text):
        return text.replace("\n", "\r\n").encode("utf-8-sig")

    assert patches(file, on_windows)[0] == on_windows(patches(file)[0].decode())


def write_patched(folder, suffix):
    files = [file for file in SAMPLES if file.endswith(suffix)]
    for file in files:
        (folder / file).write_bytes(patches(file)[0])
    return len(files)


def test_the_patched_python_passes(tmp_path):
    count = write_patched(tmp_path, ".py")
    done = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True)
    assert f"\n{count} passed" in done.stdout.decode()


def test_the_patched_scripts_pass(tmp_path, node_modules):
    count = write_patched(tmp_path, ".js")
    (tmp_path / "package.json").write_text("{}")
    jest = node_modules / ".bin" / "jest"
    done = subprocess.run([jest, "--json", "--runInBand"], cwd=tmp_path, capture_output=True)
    assert json.loads(done.stdout)["numPassedTests"] == count, done.stderr


@pytest.mark.parametrize("file", ["test_draws.py", "draws.test.js"])
def test_each_seed_has_a_subject_of_its_own(file):
    subjects = [one.summary for one in written(file)]
    assert len({*subjects}) == len(subjects) > 1


@pytest.mark.parametrize(
    ("target", "rest", "is_joined"),
    [
        ("save", "sleep(1)  # @sleep", True),
        ("server.serve_forever", "sleep(1)  # @sleep", False),
        ("save", "sleep(1)  # @sleep\n    one.stop()", False),
        ("save", "for _ in range(5):\n        sleep(1)  # @sleep", False),
    ],
)
def test_no_server_is_joined_and_no_poll_rewritten(monkeypatch, target, rest, is_joined):
    source = f"def test_a():\n    one = Worker({target})\n    one.start()  # @\n    {rest}\n"
    monkeypatch.setitem(SAMPLES, "test_a.py", (THREAD, source))
    assert bool(patches("test_a.py")) == is_joined


def test_no_seed_hides_the_products_own_draw():
    assert patches("test_draws.py", called=[Frame(file="shop.py", line=2)]) == []


DRAWN_FOR_THE_PRODUCT = {
    "test_given.py": "def test_a():\n    n = randint(0, 9)  # @\n    assert shop.half(n) == n / 2",
    "test_at_once.py": "def test_a():\n    assert shop.half(randint(0, 9)) > 0  # @",
    "test_kept.py": "def test_a():\n    cart = shop.Cart()\n    n = randint(0, 9)  # @\n"
    "    sizes = [n]\n    cart.add(sizes)\n    assert cart.total()",
    "test_helper.py": "def check(k):\n    assert shop.half(k)\n"
    "def test_a():\n    n = randint(0, 9)  # @\n    check(n)",
    "test_drawn_in_a_fixture.py": "@pytest.fixture\ndef size():\n    return randint(0, 9)  # @\n"
    "def test_a(size):\n    assert shop.half(size)",
    "test_unknown_fixture.py": "def test_a(cart):\n    assert cart.add(randint(0, 9))  # @",
    "test_late_import.py": "def test_a():\n    from shop import half\n"
    "    assert half(randint(0, 9))  # @",
    "test_subclass.py": "class Box(shop.Cart):\n    pass\n"
    "def test_a():\n    assert Box(randint(0, 9)).total()  # @",
    "given.test.js": "it('works', () => {\n  const n = Math.random(); // @\n"
    "  expect(half(n)).toBe(n / 2);\n});",
    "helper.test.js": "const check = (k) => expect(half(k)).toBe(0);\n"
    "it('works', () => {\n  check(Math.random()); // @\n});",
    "hook.test.js": "let n;\nbeforeEach(() => {\n  n = Math.random(); // @\n});\n"
    "it('works', () => {\n  expect(half(n)).toBe(0);\n});",
}
DRAWN_FOR_ITSELF = {
    "test_apart.py": "def test_a():\n    assert shop.draw() == 1\n"
    "    n = randint(0, 9)  # @\n    assert abs(n) > 0\n"
    "def test_b():\n    n = 2\n    assert shop.half(n)",
    "apart.test.js": "it('works', () => {\n  expect(half(2)).toBe(1);\n"
    "  const n = Math.random(); // @\n  expect(n).toBeLessThan(0.6);\n});\n"
    "it('halves', () => {\n  const n = 2;\n  half(n);\n});",
}


def seeded(monkeypatch, file, code):
    imports = "from random import randint\nimport pytest\nimport shop"
    imports = imports if file.endswith(".py") else "const { half } = require('./shop');"
    monkeypatch.setitem(SAMPLES, file, (DRAW, f"{imports}\n{code}\n"))
    return written(file)


@pytest.mark.parametrize("file", DRAWN_FOR_THE_PRODUCT)
def test_no_seed_hides_a_wrong_answer_to_some_draws(monkeypatch, file):
    with pytest.raises(WouldHide, match="A seed would hide that"):
        seeded(monkeypatch, file, DRAWN_FOR_THE_PRODUCT[file])


@pytest.mark.parametrize("file", DRAWN_FOR_ITSELF)
def test_a_draw_that_the_product_never_sees_is_seeded(monkeypatch, file):
    assert seeded(monkeypatch, file, DRAWN_FOR_ITSELF[file])[0].summary.startswith("Seed")


@pytest.mark.parametrize(("raiser", "is_seeded"), [("shop.py", False), ("test_draws.py", True)])
def test_no_seed_hides_an_error_that_the_product_raises(raiser, is_seeded):
    text = f"test_draws.py:7: in test_a\n    draw()\n{raiser}:2: in draw\n    1 / n\nE   Error"
    failure = Failure(test="test_draws.py::test_a", file="test_draws.py", text=text)
    assert bool(patches("test_draws.py", failure=failure)) == is_seeded
