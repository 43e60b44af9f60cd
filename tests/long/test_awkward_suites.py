"""`diagnose` in suites whose settings or leaks are in the way of its own hooks."""

# ruff: noqa: F811 (a fixture)

import os
from pathlib import Path

import pytest

from tests.reproduction.conftest import door  # noqa: F401
from tests.reproduction.test_diagnose import diagnosed

LEAK = """
import json, os, time, builtins
from unittest import mock
SEEN = []

def test_a():
    assert {check}

def test_b():
    {change}
"""
LIST = LEAK.format(check="not SEEN", change="SEEN.append(1)")
DOCTEST = 'def one():\n    """\n    >>> one()\n    2\n    """\n    return 1\n'


def with_options(options):
    return {"test_a.py": LIST, "shop.py": DOCTEST, "pytest.ini": f"[pytest]\naddopts = {options}\n"}


def leaking(check, change):
    return {"test_a.py": LEAK.format(check=check, change=change)}


SUITES = {
    "options": (with_options("--cov=. --cov-fail-under=100 -x --doctest-modules -n 2"), "SEEN"),
    "shuffled": (with_options("--random-order"), "SEEN"),
    "testpaths": (
        {
            "test_a.py": LIST,
            "unit/test_c.py": "def test_c(): pass",
            "pytest.ini": "[pytest]\ntestpaths = unit\n",
        },
        "SEEN",
    ),
    "separator": (
        leaking("json.dumps([1, 2]) == '[1, 2]'", "json.JSONEncoder.item_separator = ';'"),
        "item_separator",
    ),
    "open": (
        leaking("open(__file__).read()", "mock.patch('builtins.open', mock.mock_open()).start()"),
        "open",
    ),
    "exists": (leaking("not os.path.exists('no')", "os.path.exists = lambda _: True"), "exists"),
    "time": (leaking("time.time() > 5", "time.time = time.monotonic = lambda: 5"), "time"),
}


@pytest.mark.parametrize("name", SUITES)
def test_the_polluter_and_its_line_are_found(door, name, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", raising=False)
    files, state = SUITES[name]
    answer = diagnosed(door, files, budget=90)
    assert answer.polluters == ("test_a.py::test_b",), answer
    assert [(state in one.name, one.line) for one in answer.culprits] == [(True, 10)], answer


def test_a_file_at_a_fixed_path_does_not_outlive_its_run(door):
    path = Path(f"/tmp/flakewarden-test-leftover-{os.getpid()}")
    files = leaking(f"not os.path.exists('{path}')", f"open('{path}', 'w').close()")
    answer = diagnosed(door, files, budget=90)
    assert [(one.name, one.line) for one in answer.culprits] == [(str(path), 10)], answer
    assert not path.exists()


def test_a_file_that_loads_only_after_another_leans_on_its_import(door):
    files = {
        "test_0.py": "import sys\nsys.path.append('vendor')\ndef test_0(): pass\n",
        "test_a.py": "import prices\ndef test_a(): pass\n",
        "vendor/prices.py": "",
    }
    answer = diagnosed(door, files, budget=90)
    assert answer.leans_on == ("test_0.py",), answer
    assert [(one.file, one.line) for one in answer.culprits] == [("test_0.py", 2)], answer


def test_a_polluter_that_acts_only_where_pytest_is_given_a_file(door):
    files = leaking("not SEEN", "SEEN.extend(os.sys.argv[1:])")
    assert diagnosed(door, files, budget=90).polluters == ("test_a.py::test_b",)
