"""The patches for a test that leans on others. Each sample is run, alone and in its order."""

import re
import textwrap

import pytest

from flakewarden.checks.diagnosis import Diagnosis
from flakewarden.checks.repairs import candidates
from flakewarden.checks.repairs.candidate import Sources
from flakewarden.checks.repairs.regressions import to_leave_out

SHOP = """
import os, pathlib

class Shop:
    def __init__(self):
        self.items = {}
    def add(self, name, price=1):
        assert name not in self.items
        self.items[name] = price
        return True
    def has(self, name):
        return name in self.items
    def clear(self):
        self.items.clear()
"""
# The last test leans on all before it. Then come lines of the first patch that holds.
SAMPLES = {
    "each setter in turn, on an object of its own": (
        """
        shop = Shop()
        def test_tea():
            shop.add("tea")
        def test_jam():
            assert shop.add("jam")
        def test_b():
            assert len(shop.items) == 2
        """,
        'shop = Shop()|shop.add("tea")|shop.add("jam")|assert len',
    ),
    "a helper for the long one, after the file's own reset": (
        '''
        shop = other = Shop()
        def tidy():
            shop.clear()
        def test_tea():
            shop.add(
                "tea",
                """green
        or black""",
            )
            assert shop.items["tea"] == "green\\nor black"
        def test_jam():
            shop.add("jam")
        def test_b():
            assert len(other.items) == 2
        ''',
        'shop.clear()|set_up_tea()|shop.add("jam")',
    ),
    "only where it is missing": (
        """
        shop = other = Shop()
        def test_tea():
            shop.add("tea")
            assert shop.has("tea")
        def test_b():
            assert other.items.pop("tea") == 1
        """,
        'if not shop.has("tea"):|shop.add("tea")|assert other',
    ),
    "without a setter that is of no use": (
        """
        shop = Shop()
        def test_tea():
            shop.add("tea")
        def test_sold():
            shop.items.pop("tea")
        def test_jam():
            shop.add("jam")
        def test_b():
            assert shop.has("tea") and shop.has("jam")
        """,
        'shop = Shop()|shop.add("tea")|shop.add("jam")|assert',
    ),
    "a global that a helper reads": (
        """
        def count():
            return len(shop.items)
        def test_open():
            global shop
            shop = Shop()
        def test_b():
            assert count() == 0
        """,
        "def test_b():|global shop|shop = Shop()",
    ),
    "a test that only tidies": (
        """
        def test_write():
            pathlib.Path("a.txt").touch()
        def test_folder():
            os.mkdir("out")
        def test_b():
            pathlib.Path("a.txt").unlink()
            os.rmdir("out")
        """,
        'def test_b():|pathlib.Path("a.txt").touch()|os.makedirs("out", exist_ok=True)',
    ),
}


def passes(source, tests):
    world = {}
    exec(source, world)
    try:
        for test in tests:
            world[test]()
    except (AssertionError, KeyError, NameError, OSError):
        return False
    return True


@pytest.mark.parametrize("name", SAMPLES)
def test_a_patch_holds_alone_and_after_the_setters(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, lines = SAMPLES[name]
    files = {"test_it.py": (SHOP + textwrap.dedent(text)).encode()}
    tests = re.findall(r"def (test_\w+)", text)
    *setters, victim = (f"test_it.py::{one}" for one in tests)
    assert not passes(files["test_it.py"], tests[-1:])
    found = Diagnosis(commit="c", test=victim, mechanism="order-dependence", leans_on=setters)
    patched = (one.files["test_it.py"] for one in candidates(found, Sources(files, files.get)))
    best = next(one for one in patched if passes(one, tests[-1:]) and passes(one, tests))
    assert lines in re.sub(r"\s*\n\s*", "|", best.decode())


@pytest.mark.parametrize(
    ("stuck", "left_out", "name"),
    [
        ("b.py::one", [], "b.py::one"),
        ("b.py::two", ["b.py::one"], "b.py"),
        ("b.py::(outside tests)", [], "b.py"),
        ("a.py::two", ["a.py::one"], "a.py::two"),
        ("a.py::mended", [], None),
        ("a.py::(outside tests)", [], None),
        ("b.py::one", ["b.py::one"], None),
        ("b.py::one", [f"{number}.py" for number in range(8)], None),
        ("", [], None),
    ],
)
def test_what_a_suite_is_judged_without(stuck, left_out, name):
    assert to_leave_out(stuck, left_out, "a.py::mended") == name
