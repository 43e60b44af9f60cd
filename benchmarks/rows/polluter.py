"""`flakewarden diagnose` beside detect-test-pollution, on one polluter among 1,000 tests.

Both are timed as commands, in turns. The peer names the polluter. Flakewarden also confirms it in
fresh worlds, and traces it to its line. The peer has its compiled files ready, as in a checkout
that is in use, and Flakewarden compiles its worktree each time.
"""

import json
import resource
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.result import Result
from benchmarks.rows._projects import FLAKEWARDEN, commit, environment, timed

NAME = "polluter"

_FILES, _TESTS_A_FILE = 20, 50
_VICTIM = 10, 25  # its file, and its place there
_POLLUTERS = {
    "early in the suite": (1, 7),
    "in the test's own file": (10, 12),
    "late in the suite": (18, 41),
}
_SHOP = """\
SETTINGS = {"tax": 20}

def gross(cents):
    return cents + cents * SETTINGS["tax"] // 100

def receipt(prices):
    return [f"{name}: {cents / 100:.2f}" for name, cents in sorted(prices.items())]
"""
_HEAD = """\
import pytest

import shop

@pytest.fixture
def prices():
    return {"tea": 250, "jam": 410}
"""
_ORDINARY = """
def test_{n}(prices):
    prices["bread"] = {n}00
    lines = shop.receipt(prices)
    assert len(lines) == 3
    assert lines[0] == "bread: {n}.00"
"""
_VICTIMS = "\ndef test_{n}():\n    assert shop.gross(100) == 120\n"
_POLLUTING = 'shop.SETTINGS["tax"] = 0'
_POLLUTERS_OWN = f"\ndef test_{{n}}():\n    {_POLLUTING}\n    assert shop.gross(100) == 100\n"


def measure() -> list[Result]:
    return [_compare(where, polluter) for where, polluter in _POLLUTERS.items()]


def _file(number: int) -> str:
    return f"tests/test_part_{number:02}.py"


def _name(file: int, place: int) -> str:
    return f"{_file(file)}::test_{place}"


def _compare(where: str, polluter: tuple[int, int]) -> Result:
    bodies = {_VICTIM: _VICTIMS, polluter: _POLLUTERS_OWN}
    files = {
        _file(file): _HEAD
        + "".join(bodies.get((file, n), _ORDINARY).format(n=n) for n in range(_TESTS_A_FILE))
        for file in range(_FILES)
    }
    line = files[_file(polluter[0])].splitlines().index(f"    {_POLLUTING}") + 1
    victim, python = _name(*_VICTIM), sys.executable
    with tempfile.TemporaryDirectory() as name:
        project = Path(name, "shop")
        environ = environment() | {"FLAKEWARDEN_LOCK": f"{name}/door.lock"}
        commit(project, files | {"shop.py": _SHOP, ".gitignore": "__pycache__\n"})
        timed([python, "-m", "pytest", "--collect-only"], project, environ)
        peer = [str(Path(python).with_name("detect-test-pollution")), "--tests", "tests"]
        theirs, their_cpu, named = _run([*peer, "--failing-test", victim], project, environ)
        ours, our_cpu, printed = _run(
            [FLAKEWARDEN, "diagnose", "--json", "--test", victim], project, environ
        )
    answer = json.loads(printed)
    lines = [(one["file"], one["line"]) for one in answer["culprits"]]
    is_right = answer["polluters"] == [_name(*polluter)] and lines == [(_file(polluter[0]), line)]
    if not (is_right and named.split()[-1] == _name(*polluter)):
        raise RuntimeError(f"the polluter or its line was missed:\n{named}\n{printed}")
    return Result(
        what=f"`diagnose` with a polluter {where}, against detect-test-pollution "
        + version("detect-test-pollution"),
        value=ours / theirs,
        unit="x",
        at_most=1,
        detail=f"{ours:.1f} s against {theirs:.1f} s; of CPU, {our_cpu:.1f} s against "
        f"{their_cpu:.1f} s",
    )


def _run(command: list[str], folder: Path, environ: dict[str, str]) -> tuple[float, float, str]:
    """Its seconds, its seconds of CPU, and what it printed."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds, printed = timed(command, folder, environ)
    return seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed
