"""`diagnose` where the polluter is undone by the next test, or the state is hard to name."""

# ruff: noqa: F811 (a fixture)

import pytest

from tests.reproduction.conftest import door  # noqa: F401
from tests.reproduction.test_diagnose import diagnosed

ARGUMENTS = """import argparse
def test_a():
    parser = argparse.ArgumentParser()
    parser.add_argument("device")
    parser.parse_args()
"""
TEMPORARY = """import os, tempfile
FOLDERS = [tempfile.mkdtemp() for _ in "ab"]
def test_a():
    os.mkdir(FOLDERS[1] + "/lock")
"""
LAZY = """class Registry:
    pass
class Lazy:
    def __getattr__(self, name):
        if name != "units":
            raise AttributeError(name)
        self.__class__, self.units = Registry, {}
        return self.units
REGISTRY = Lazy()
def setup_module():
    REGISTRY.units
def test_a():
    assert not REGISTRY.units
    REGISTRY.units["m"] = 1
"""
IN_A_LIBRARY = """import threading
JOBS = threading.Semaphore()
def test_a():
    assert JOBS.acquire(blocking=False)
"""
STATES = {
    "sys.argv": ({"test_a.py": ARGUMENTS, "test_b.py": "def test_b(): pass"}, 5),
    "$TMPDIR/<mkdtemp at test_a.py:2, 2>/lock": ({"test_a.py": TEMPORARY}, 4),
    "test_a.REGISTRY.units['m']": ({"test_a.py": LAZY}, 14),
    "test_a.JOBS._value": ({"test_a.py": IN_A_LIBRARY}, 4),
}


@pytest.mark.parametrize("name", STATES)
def test_the_state_is_named(door, name):
    files, line = STATES[name]
    answer = diagnosed(door, files, budget=120)
    assert [(one.name, one.line) for one in answer.culprits] == [(name, line)], answer


def test_a_class_that_another_file_imports_is_collected_twice(door):
    own = "class TestA:\n    def test_a(self):\n        assert len(SEEN) == 1\n"
    counting = "def pytest_itemcollected(item):\n    item.function.__globals__['SEEN'].append(1)\n"
    files = {
        "test_a.py": f"SEEN = []\n{own}",
        "test_0.py": "\nfrom test_a import TestA\n",
        "conftest.py": counting,
    }
    answer = diagnosed(door, files, "test_a.py::TestA::test_a", budget=120)
    assert [(one.name, one.line) for one in answer.culprits] == [("test_0.TestA", 2)], answer


@pytest.mark.parametrize("check", ["not STATE", "STATE"])
def test_one_run_finds_the_test_that_the_next_one_undoes(door, check):
    others = """import pytest
from test_a import STATE
@pytest.mark.parametrize("number", range(30))
def test_b(number):
    STATE[:] = [1] * (number == 20)
"""
    files = {"test_a.py": f"STATE = []\ndef test_a():\n    assert {check}\n", "test_b.py": others}
    answer = diagnosed(door, files, budget=120)
    assert answer.polluters + answer.leans_on == ("test_b.py::test_b[20]",), answer
    assert "right after one other test or file" not in [one.name for one in answer.tried]
